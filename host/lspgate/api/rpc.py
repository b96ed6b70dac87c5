"""One end of a JSON-RPC connection, with plain dictionaries.

It does without pygls and lsprotocol, whose import would double the time that a daemon needs to
give its first answer.
"""

import asyncio
import itertools
from collections.abc import Callable
from enum import IntEnum
from typing import Any

from lspgate.api.frames import to_frame

Id = int | str


class ErrorCodes(IntEnum):
    ParseError = -32700
    InvalidRequest = -32600
    MethodNotFound = -32601
    InvalidParams = -32602
    InternalError = -32603
    ServerNotInitialized = -32002
    RequestCancelled = -32800
    ContentModified = -32801
    RequestFailed = -32803


class RpcError(Exception):
    """An error reply, received or to be sent."""

    def __init__(self, message: str, code: int, data: Any = None) -> None:
        super().__init__(message)
        self.message, self.code, self.data = message, code, data


class Endpoint:
    def __init__(self, write: Callable[[bytes], None]) -> None:
        self.write = write
        self.asking: dict[int, asyncio.Future[Any]] = {}
        """Our requests that have no reply yet."""
        self._ids = itertools.count(1)

    def notify(self, method: str, params: Any = None) -> None:
        self._send({"method": method}, params)

    async def request(self, method: str, params: Any = None) -> Any:
        """The reply. Raises `RpcError` when that is an error."""
        id = next(self._ids)
        reply = self.asking[id] = asyncio.get_running_loop().create_future()
        try:
            self._send({"id": id, "method": method}, params)
            return await reply
        except asyncio.CancelledError:
            self.notify("$/cancelRequest", {"id": id})
            raise
        finally:
            del self.asking[id]

    def hear_reply(self, message: dict[str, Any]) -> None:
        reply, error = self.asking.get(message["id"]), message.get("error")
        if reply is None or reply.done():
            return  # Its request was cancelled.
        if error is None and "result" in message:
            reply.set_result(message["result"])
            return
        if not isinstance(error, dict):
            error = {"message": error or "a reply with neither a result nor an error"}
        code = error.get("code")
        code = code if isinstance(code, int) and code else ErrorCodes.InternalError.value
        reply.set_exception(RpcError(str(error.get("message")), code))

    def reply(self, id: Id, result: Any) -> None:
        self.write(to_frame({"id": id, "result": result}))

    def reject(self, id: Id | None, code: int, message: str, data: Any = None) -> None:
        error = {"code": int(code), "message": message} | ({"data": data} if data else {})
        self.write(to_frame({"id": id, "error": error}))

    def _send(self, head: dict[str, Any], params: Any) -> None:
        self.write(to_frame(head if params is None else {**head, "params": params}))
