"""A JSON-RPC connection to one server. It knows no LSP method but cancellation."""

import asyncio
import time
from collections.abc import Awaitable, Callable
from typing import Any

from lspgate.api import Failure, Process
from lspgate.api.frames import FrameError, read_frame
from lspgate.api.rpc import Endpoint, ErrorCodes, RpcError
from lspgate_servers.protocol.errors import Rejection


class Connection(Endpoint):
    """`on_request` answers a server's request, or raises `LookupError` for an unknown method."""

    def __init__(
        self,
        process: Process,
        on_request: Callable[[str, Any], Any],
        on_notification: Callable[[str, Any], None],
    ) -> None:
        super().__init__(process.write)
        self._process = process
        self._on_request = on_request
        self._on_notification = on_notification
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
        try:
            return await self.request(method, params)
        except RpcError as error:
            raise Rejection(method, error.code, error.message) from None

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
        for future in self.asking.values():
            if not future.done():
                future.set_exception(Failure(failure.reason, failure.message))

    def _dispatch(self, message: dict[str, Any]) -> None:
        method, params = message.get("method"), message.get("params") or {}
        if method is None:
            self.hear_reply(message)
        elif "id" not in message:
            self._on_notification(method, params)
        else:
            self._answer(message["id"], method, params)

    def _answer(self, id: Any, method: str, params: Any) -> None:
        try:
            result = self._on_request(method, params)
        except LookupError:
            return self.reject(id, ErrorCodes.MethodNotFound, f"Method Not Found: {method}")
        if not asyncio.iscoroutine(result):
            return self.reply(id, result)
        task = asyncio.create_task(self._answer_later(id, result))
        self._answering.add(task)
        return task.add_done_callback(self._answering.discard)

    async def _answer_later(self, id: Any, result: Awaitable[Any]) -> None:
        self.reply(id, await result)
