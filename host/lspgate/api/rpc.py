"""One end of a JSON-RPC connection: pygls, with plain dictionaries.

All of lspgate's use of pygls's private methods is here, which is why its version is bounded.
"""

import asyncio
import itertools
from collections.abc import Callable
from typing import Any, cast

import cattrs
from lsprotocol.types import CANCEL_REQUEST, ResponseError
from pygls.exceptions import JsonRpcException
from pygls.protocol import JsonRPCProtocol

from lspgate.api.frames import to_frame

Id = int | str


class Endpoint(JsonRPCProtocol):
    def __init__(self, write: Callable[[bytes], None]) -> None:
        super().__init__(cast(Any, self), cattrs.Converter(omit_if_default=True))
        self.set_writer(cast(Any, self))
        self.write = write
        """pygls calls this with each frame."""
        self.asking: dict[int, asyncio.Future[Any]] = {}
        """Our requests that have no reply yet. pygls keeps both directions' ids in one table."""
        self._ids = itertools.count(1)

    async def request(self, method: str, params: Any = None) -> Any:
        """The reply. Raises `JsonRpcException` when that is an error."""
        id = next(self._ids)
        # Not `send_request`: its future is for threads, and costs each reply two more wake-ups.
        reply = self.asking[id] = asyncio.get_running_loop().create_future()
        try:
            given = {} if params is None else {"params": params}
            self.write(to_frame({"id": id, "method": method, **given}))
            return await reply
        except asyncio.CancelledError:
            self.notify(CANCEL_REQUEST, {"id": id})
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
        problem = ResponseError(code if isinstance(code, int) else 0, str(error.get("message")))
        reply.set_exception(JsonRpcException.from_error(problem))

    def reply(self, id: Id, result: Any) -> None:
        self.write(to_frame({"id": id, "result": result}))

    def reject(self, id: Id | None, code: int, message: str, data: Any = None) -> None:
        error = {"code": int(code), "message": message} | ({"data": data} if data else {})
        self.write(to_frame({"id": id, "error": error}))

    def _serialize_message(self, data: Any) -> Any:
        if not hasattr(data, "__attrs_attrs__"):
            return str(data)  # A date in the user's TOML settings.
        # Shallow, where pygls would copy every document's text and keep `"params": null`.
        fields = {field.name: getattr(data, field.name) for field in data.__attrs_attrs__}
        return {key: value for key, value in fields.items() if value is not None}

    def _report_server_error(self, error: Exception, _: object) -> None:
        """pygls calls this on its server when it cannot send."""
        raise error
