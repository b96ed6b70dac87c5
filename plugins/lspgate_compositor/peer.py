"""JSON-RPC with one client, on pygls with plain dictionaries. It knows no language feature."""

import asyncio
import logging
from collections.abc import Callable, Coroutine
from typing import Any, TypeVar, cast

import cattrs
from lsprotocol.types import ErrorCodes, LSPErrorCodes, ResponseError
from pydantic import BaseModel, ValidationError
from pygls.exceptions import JsonRpcException
from pygls.protocol import JsonRPCProtocol

from lspgate.api import Failure, Result, explain
from lspgate.api.editors import Raw
from lspgate.api.frames import to_frame

log = logging.getLogger(__name__)

M = TypeVar("M", bound=BaseModel)
Id = int | str


def refusal(result: Result) -> JsonRpcException:
    """A result that is no answer, as an error whose `data` is that result."""
    codes = {"bad-request": ErrorCodes.InvalidParams, "internal-error": ErrorCodes.InternalError}
    code = codes.get(result.reason or "", LSPErrorCodes.RequestFailed)
    return JsonRpcException(result.text, int(code), result.to_json())


def parse(model: type[M], params: Any) -> M:
    try:
        return model.model_validate(params)
    except ValidationError as error:
        raise Failure("bad-request", f"{explain(error, 'parameter')}.") from error


class Peer(JsonRPCProtocol):
    def __init__(self, write: Callable[[bytes], None]) -> None:
        super().__init__(cast(Any, self), cattrs.Converter(omit_if_default=True))
        self.set_writer(cast(Any, self))
        self.write = write
        """pygls calls this with each frame."""
        self._background: set[asyncio.Task[Any]] = set()
        self.answering: dict[Id, asyncio.Task[Any]] = {}
        """The client's requests that have no reply yet."""

    def answer(self, id: Id, work: Coroutine[Any, Any, Any]) -> "asyncio.Task[Any]":
        """Reply with what `work` returns or raises."""

        async def reply() -> None:
            self.write(to_frame({"id": id, "result": await work}))
            del self.answering[id]

        task = self.answering[id] = asyncio.create_task(reply())
        task.add_done_callback(lambda _: self._reply_if_failed(id, task, work))
        return task

    def reject(self, id: Id | None, code: int, message: str, data: Any = None) -> None:
        error = {"code": int(code), "message": message} | ({"data": data} if data else {})
        self._send_data({"jsonrpc": self.VERSION, "id": id, "error": error})

    async def ask(self, method: str, params: Any = None) -> Any:
        """The client's reply. Raises `JsonRpcException` when that is an error."""
        return await self.send_request_async(method, params)

    def hear_reply(self, message: Raw) -> None:
        error = message.get("error") and ResponseError(0, str(message["error"]))
        self._handle_response(message["id"], message.get("result"), error or None)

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
            self.reject(id, LSPErrorCodes.RequestCancelled, "The request was cancelled.")
        elif error := task.exception():
            if not isinstance(error, JsonRpcException):
                error = refusal(_as_failure(error).to_result())
            self.reject(id, error.code, error.message, error.data)

    def _reap(self, task: "asyncio.Task[Any]") -> None:
        self._background.discard(task)
        error = None if task.cancelled() else task.exception()
        if error and not isinstance(error, JsonRpcException):
            self.notify("window/logMessage", {"type": 1, "message": _as_failure(error).message})

    def _serialize_message(self, data: Any) -> Any:
        # Shallow, where pygls would copy the whole message and keep `"params": null`.
        fields = {field.name: getattr(data, field.name) for field in data.__attrs_attrs__}
        return {key: value for key, value in fields.items() if value is not None}

    def _report_server_error(self, error: Exception, _: object) -> None:
        """pygls calls this on its server when it cannot send."""
        raise error


def _as_failure(error: BaseException) -> Failure:
    if isinstance(error, Failure):
        return error
    log.error("lspgate lsp failed", exc_info=error)
    return Failure(
        "internal-error",
        f"lspgate lsp met a fault of its own: {error!r}. "
        "Please report it with the log that `lspgate daemon status` names.",
    )
