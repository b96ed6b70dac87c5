"""A JSON-RPC connection to one server. It knows no LSP method but cancellation."""

import asyncio
import itertools
import time
from collections.abc import Awaitable, Callable
from typing import Any, cast

import cattrs
from lsprotocol.types import CANCEL_REQUEST, ResponseError
from pygls.exceptions import JsonRpcException, JsonRpcMethodNotFound
from pygls.protocol import JsonRPCProtocol

from lspgate.api import Failure, Process
from lspgate.api.frames import FrameError, read_frame, to_frame
from lspgate_lsp.protocol.errors import Rejection


class Connection(JsonRPCProtocol):
    """pygls, with plain dictionaries, a frame limit, cancellation, and an end for every request.

    `on_request` answers a server's request, or raises `LookupError` for an unknown method.
    """

    def __init__(
        self,
        process: Process,
        on_request: Callable[[str, Any], Any],
        on_notification: Callable[[str, Any], None],
    ) -> None:
        super().__init__(cast(Any, self), cattrs.Converter(omit_if_default=True))
        self.set_writer(cast(Any, process))
        self._process = process
        self._on_request = on_request
        self._on_notification = on_notification
        self._ids = itertools.count(1)
        self._pending: dict[int, asyncio.Future[Any]] = {}
        self._ended: Failure | None = None
        self._answering: set[asyncio.Task[None]] = set()
        self.heard_at = time.monotonic()

    async def ask(self, method: str, params: Any) -> Any:
        """Raises `Rejection` for an error reply, and `Failure` once the server is gone."""
        if self._ended:
            raise Failure(self._ended.reason, self._ended.message)
        return await self.ask_anyway(method, params)

    async def ask_anyway(self, method: str, params: Any = None) -> Any:
        """Also after `end`, for the goodbye."""
        id = next(self._ids)
        # Not `send_request`: its future is for threads, and costs each reply two more wake-ups.
        reply = self._pending[id] = asyncio.get_running_loop().create_future()
        try:
            given = {} if params is None else {"params": params}
            self._process.write(to_frame({"id": id, "method": method, **given}))
            return await reply
        except JsonRpcException as error:
            raise Rejection(method, error.code, error.message) from None
        except asyncio.CancelledError:
            self.notify(CANCEL_REQUEST, {"id": id})
            raise
        finally:
            del self._pending[id]

    async def listen(self, frame_limit: int) -> None:
        """Dispatch messages until the stream ends. Raises `FrameError` when it is not LSP."""
        while (message := await read_frame(self._process.stdout, frame_limit)) is not None:
            self.heard_at = time.monotonic()
            try:
                self._dispatch(message)
            except (AttributeError, KeyError, TypeError, ValueError) as error:
                raise FrameError(f"a malformed message: {str(message)[:200]}") from error

    def end(self, failure: Failure) -> None:
        """Fail what is pending and all that comes later."""
        self._ended = failure
        for future in self._pending.values():
            if not future.done():
                future.set_exception(Failure(failure.reason, failure.message))

    def _dispatch(self, message: dict[str, Any]) -> None:
        # pygls keeps both directions' ids in one table, and servers do reuse ours.
        method, params = message.get("method"), message.get("params") or {}
        if method is None:
            self._take_reply(message)
        elif "id" not in message:
            self._on_notification(method, params)
        else:
            try:
                reply = {"result": self._on_request(method, params)}
            except LookupError:
                reply = {"error": JsonRpcMethodNotFound.of(method).to_response_error()}
            if asyncio.iscoroutine(reply.get("result")):
                task = asyncio.create_task(self._answer_later(message["id"], reply["result"]))
                self._answering.add(task)
                task.add_done_callback(self._answering.discard)
            else:
                self._send_data({"jsonrpc": self.VERSION, "id": message["id"], **reply})

    async def _answer_later(self, id: Any, result: Awaitable[Any]) -> None:
        self._send_data({"jsonrpc": self.VERSION, "id": id, "result": await result})

    def _take_reply(self, message: dict[str, Any]) -> None:
        reply = self._pending.get(message["id"])
        if reply is None or reply.done():
            return  # Its request was cancelled.
        error = message.get("error")
        if error is None and "result" not in message:
            error = {"message": "a reply with neither a result nor an error"}
        if error is None:
            reply.set_result(message["result"])
        else:
            error = ResponseError(error.get("code", 0), str(error.get("message")))
            reply.set_exception(JsonRpcException.from_error(error))

    def _serialize_message(self, data: Any) -> Any:
        if not hasattr(data, "__attrs_attrs__"):
            return str(data)  # A date in the user's TOML settings.
        # Shallow, where pygls would copy every document's text and keep `"params": null`.
        fields = {field.name: getattr(data, field.name) for field in data.__attrs_attrs__}
        return {key: value for key, value in fields.items() if value is not None}

    def _report_server_error(self, error: Exception, _: object) -> None:
        """pygls calls this on its server when it cannot send."""
        raise error
