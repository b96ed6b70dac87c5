"""JSON-RPC with one client. It knows no language feature."""

import asyncio
import logging
from collections.abc import Callable, Coroutine
from typing import Any, TypeVar

from pydantic import BaseModel, ValidationError

from lspgate.api import Failure, Result, explain
from lspgate.api.rpc import Endpoint, ErrorCodes, Id, RpcError

log = logging.getLogger(__name__)

M = TypeVar("M", bound=BaseModel)


def refusal(result: Result) -> RpcError:
    """A result that is no answer, as an error whose `data` is that result."""
    codes = {"bad-request": ErrorCodes.InvalidParams, "internal-error": ErrorCodes.InternalError}
    code = codes.get(result.reason or "", ErrorCodes.RequestFailed)
    return RpcError(result.text, int(code), result.to_json())


def parse(model: type[M], params: Any) -> M:
    try:
        return model.model_validate(params)
    except ValidationError as error:
        raise Failure("bad-request", f"{explain(error, 'parameter')}.") from error


class Peer(Endpoint):
    def __init__(self, write: Callable[[bytes], None]) -> None:
        super().__init__(write)
        self._background: set[asyncio.Task[Any]] = set()
        self.answering: dict[Id, asyncio.Task[Any]] = {}
        """The client's requests that have no reply yet."""

    def answer(self, id: Id, work: Coroutine[Any, Any, Any]) -> "asyncio.Task[Any]":
        """Reply with what `work` returns or raises."""

        async def reply() -> None:
            self.reply(id, await work)
            del self.answering[id]

        task = self.answering[id] = asyncio.create_task(reply())
        task.add_done_callback(lambda _: self._reply_if_failed(id, task, work))
        return task

    def spawn(self, work: Coroutine[Any, Any, Any]) -> "asyncio.Task[Any]":
        """Run work that nobody waits for, at most until the connection ends."""
        task = asyncio.create_task(work)
        self._background.add(task)
        task.add_done_callback(self._reap)
        return task

    def cancel_all(self) -> None:
        for task in {*self.answering.values(), *self._background} - {asyncio.current_task()}:
            task.cancel()

    def _reply_if_failed(
        self, id: Id, task: "asyncio.Task[Any]", work: Coroutine[Any, Any, Any]
    ) -> None:
        if self.answering.get(id) is not task:
            return
        del self.answering[id]
        if task.cancelled():
            work.close()  # It may not have begun.
            self.reject(id, ErrorCodes.RequestCancelled, "The request was cancelled.")
        elif error := task.exception():
            if not isinstance(error, RpcError):
                error = refusal(_as_failure(error).to_result())
            self.reject(id, error.code, error.message, error.data)

    def _reap(self, task: "asyncio.Task[Any]") -> None:
        self._background.discard(task)
        error = None if task.cancelled() else task.exception()
        if error and not isinstance(error, RpcError):
            self.notify("window/logMessage", {"type": 1, "message": _as_failure(error).message})


def _as_failure(error: BaseException) -> Failure:
    if isinstance(error, Failure):
        return error
    log.error("lspgate lsp failed", exc_info=error)
    return Failure(
        "internal-error",
        f"lspgate lsp met a fault of its own: {error!r}. "
        "Please report it with the log that `lspgate daemon status` names.",
    )
