"""MCP over HTTP, on the official SDK."""

from collections.abc import AsyncIterator, Callable, Mapping
from contextlib import AbstractAsyncContextManager, asynccontextmanager
from typing import Any

from mcp import types
from mcp.server.context import ServerRequestContext
from mcp.server.lowlevel import Server
from mcp.server.streamable_http_manager import StreamableHTTPSessionManager

from lspgate.api import VERSION, Caller, Host
from lspgate_agents.mcp.tools import Tools


async def app(
    host: Host, caller_of: Callable[[Mapping[str, Any]], Caller]
) -> AbstractAsyncContextManager[Any]:
    """Stateless, so every request brings its own token and scope, in old protocols and new."""
    server = build_server(Tools(host), lambda request: caller_of(request.scope))
    return _serving(server)


def build_server(tools: Tools, caller_of: Callable[[Any], Caller]) -> Server:
    async def list_tools(_: ServerRequestContext[Any], __: Any) -> types.ListToolsResult:
        return types.ListToolsResult.model_validate(tools.listing())

    async def call_tool(
        context: ServerRequestContext[Any], params: types.CallToolRequestParams
    ) -> types.CallToolResult:
        result = await tools.call(
            params.name, params.arguments or {}, lambda: (caller_of(context.request), "")
        )
        return types.CallToolResult.model_validate(result)

    return Server(
        "lspgate",
        version=VERSION,
        instructions=tools.instructions,
        on_list_tools=list_tools,
        on_call_tool=call_tool,
    )


@asynccontextmanager
async def _serving(server: Server) -> AsyncIterator[Any]:
    manager = StreamableHTTPSessionManager(
        server, json_response=True, stateless=True, json_cancel_on_disconnect=True
    )
    async with manager.run():
        yield manager.handle_request
