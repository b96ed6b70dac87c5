"""An MCP server with only tools, on lines of JSON.

It does without the SDK, whose import would double the daemon's memory and the time to its first
answer. A test holds its replies against the SDK's.
"""

import asyncio
import json
import logging
from collections.abc import Awaitable, Callable, Mapping
from contextlib import suppress
from typing import Any

from lspgate.api import VERSION, Terminal
from lspgate.api.rpc import ErrorCodes, Id, RpcError
from lspgate_agents.mcp.tools import Json, Tools

log = logging.getLogger(__name__)

HANDSHAKE_VERSIONS = ("2024-11-05", "2025-03-26", "2025-06-18", "2025-11-25")
STATELESS_VERSIONS = ("2026-07-28",)
"""These have no handshake: each request names its version."""
_META = "io.modelcontextprotocol/"
_UNSUPPORTED_VERSION = -32022
_SERVER = {"name": "lspgate", "version": VERSION}
_UNCACHED = {"ttlMs": 0, "cacheScope": "private"}

CallTool = Callable[[str, Mapping[str, Any], Mapping[str, Any]], Awaitable[Json]]
"""Takes the name, the arguments and the request's `_meta`."""


class Connection:
    def __init__(self, terminal: Terminal, tools: Tools, call_tool: CallTool) -> None:
        self._terminal, self._tools, self._call_tool = terminal, tools, call_tool
        self._running: dict[asyncio.Task[None], Id] = {}

    async def serve(self) -> None:
        try:
            with suppress(ConnectionError):
                async for line in self._terminal.stdin:
                    self._hear(line)
        finally:
            for task in self._running:
                task.cancel()
            await asyncio.gather(*self._running, return_exceptions=True)

    def _hear(self, line: bytes) -> None:
        """What is no request has no id to reply to."""
        with suppress(ValueError, RecursionError):
            match json.loads(line.decode("utf-8-sig", errors="replace")):
                case {"jsonrpc": "2.0", "method": str(method), "id": str() | int() as id} as sent:
                    task = asyncio.create_task(self._reply(id, method, sent.get("params")))
                    self._running[task] = id
                    task.add_done_callback(self._running.pop)
                case {"method": "notifications/cancelled", "params": {"requestId": cancelled}}:
                    for task, id in self._running.items():
                        if id == cancelled:
                            task.cancel()

    async def _reply(self, id: Id, method: str, params: object) -> None:
        try:
            reply = {"result": await self._answer(method, _object(params, "params"))}
        except RpcError as error:
            reply = {"error": {"code": error.code, "message": error.message, "data": error.data}}
        except Exception as error:
            log.exception("%s failed", method)
            reply = {"error": {"code": ErrorCodes.InternalError, "message": repr(error)}}
        with suppress(ConnectionError):
            line = json.dumps({"jsonrpc": "2.0", "id": id, **reply})
            await self._terminal.out(line.encode() + b"\n")

    async def _answer(self, method: str, params: Json) -> Json:
        meta = _object(params.get("_meta"), "_meta")
        version = None if method == "initialize" else meta.get(f"{_META}protocolVersion")
        if version is not None and version not in STATELESS_VERSIONS:
            data = {"supported": STATELESS_VERSIONS, "requested": version}
            raise RpcError("Unsupported protocol version", _UNSUPPORTED_VERSION, data)
        match method:
            case "tools/call":
                if not isinstance(name := params.get("name"), str):
                    raise RpcError("`name` must be a string.", ErrorCodes.InvalidParams)
                arguments = _object(params.get("arguments"), "arguments")
                result = await self._call_tool(name, arguments, meta)
            case "tools/list":
                result = self._tools.listing() | (_UNCACHED if version else {})
            case "initialize":
                asked = params.get("protocolVersion")
                agreed = asked if asked in HANDSHAKE_VERSIONS else HANDSHAKE_VERSIONS[-1]
                result = self._about() | {"protocolVersion": agreed, "serverInfo": _SERVER}
            case "server/discover" if version:
                result = self._about() | {"supportedVersions": STATELESS_VERSIONS} | _UNCACHED
            case "ping" if not version:
                result = {}
            case _:
                raise RpcError("Method not found", ErrorCodes.MethodNotFound, method)
        if version:
            result |= {"resultType": "complete", "_meta": {f"{_META}serverInfo": _SERVER}}
        return result

    def _about(self) -> Json:
        hints = {"instructions": self._tools.instructions} if self._tools.actions else {}
        return {"capabilities": {"tools": {"listChanged": False}}, **hints}


def _object(value: object, name: str) -> Json:
    if value is None or isinstance(value, dict):
        return value or {}
    raise RpcError(f"`{name}` must be an object.", ErrorCodes.InvalidParams)
