"""The action table's tools as an MCP server, on the official SDK."""

import os
import re
import secrets
from collections.abc import AsyncIterator, Callable, Mapping
from contextlib import asynccontextmanager, suppress
from dataclasses import replace
from typing import Any, cast

from mcp import types
from mcp.server.context import ServerRequestContext
from mcp.server.lowlevel import Server
from mcp.server.stdio import stdio_server
from mcp.server.streamable_http_manager import StreamableHTTPSessionManager

from lspgate.api import VERSION, Action, Caller, Failure, Host, Terminal
from lspgate.system.paths import HOST

_INSTRUCTIONS = (
    "Answers from language servers, true to the files on disk. Call LspDiagnostics after an edit. "
    "Prefer `symbol` to counting columns. `unknown` means that nothing was checked, not clean."
)
_APPLY_COMMAND = re.compile(r"(?<=To apply it: )`lspgate repair apply (plan-\w+)`")
_OPTIONAL_TOOLS = {
    "--edit": {"LspEdit": "LspEdit"},
    "--repairs": {"LspRepairPlan": "repair.plan", "LspRepairApply": "repair.apply"},
}

Tools = Mapping[str, Action[Any]]


def offered_tools(host: Host, repairs: bool = False, edit: bool = False) -> Tools:
    """Actions by the names that a model sees."""
    tools = {name: action for name, action in host.actions.items() if action.tool}
    for flag in ["--edit"] * edit + ["--repairs"] * repairs:
        for name, action in _OPTIONAL_TOOLS[flag].items():
            if action not in host.actions:
                raise Failure("unavailable", f"No plugin offers {action}. Leave out {flag}.")
            tools[name] = host.actions[action]
    return tools


def _build_server(
    host: Host, tools: Tools, caller_of: Callable[[ServerRequestContext[Any]], Caller]
) -> Server:
    async def list_tools(_: ServerRequestContext[Any], __: Any) -> types.ListToolsResult:
        return types.ListToolsResult(
            tools=[
                types.Tool(
                    name=name,
                    description=action.summary,
                    input_schema=action.schema(),
                    annotations=types.ToolAnnotations(read_only_hint=action.effect == "read"),
                )
                for name, action in tools.items()
            ]
        )

    async def call_tool(
        context: ServerRequestContext[Any], params: types.CallToolRequestParams
    ) -> types.CallToolResult:
        if params.name in tools:
            action = tools[params.name].name
            result = await host.call(caller_of(context), action, params.arguments or {})
        else:
            message = f"There is no tool {params.name}. The tools are: {', '.join(tools)}."
            result = Failure("bad-request", message).to_result()
        text = _APPLY_COMMAND.sub(r"LspRepairApply with the `plan_id` \1", result.text)
        # A file name that is not UTF-8 could not be sent as it is.
        text = text.encode(errors="replace").decode()
        return types.CallToolResult(content=[types.TextContent(text=text)], is_error=result.failed)

    return Server(
        "lspgate",
        version=VERSION,
        instructions=_INSTRUCTIONS,
        on_list_tools=list_tools,
        on_call_tool=call_tool,
    )


@asynccontextmanager
async def http_app(
    host: Host, caller_of: Callable[[Mapping[str, Any]], Caller]
) -> AsyncIterator[Any]:
    """Stateless, so every request brings its own token and scope, in old protocols and new."""
    server = _build_server(
        host, offered_tools(host), lambda context: caller_of(cast(Any, context.request).scope)
    )
    manager = StreamableHTTPSessionManager(
        server, json_response=True, stateless=True, json_cancel_on_disconnect=True
    )
    async with manager.run():
        yield manager.handle_request


async def serve_stdio(host: Host, tools: Tools, caller: Caller, terminal: Terminal) -> None:
    conversation = caller.conversation or f"mcp-{secrets.token_hex(6)}"
    caller = replace(caller, conversation=conversation)
    if caller.workspace and not HOST.contains(caller.workspace, caller.directory or os.sep):
        # Agents start MCP servers anywhere, and a model's paths mean the workspace.
        caller = replace(caller, directory=caller.workspace)
    server = _build_server(host, tools, lambda _: caller)
    lines = cast(Any, _Lines(terminal))
    try:
        async with stdio_server(lines, lines) as (incoming, outgoing):
            await server.run(incoming, outgoing, server.create_initialization_options())
    finally:
        with suppress(Failure):
            await host.end_conversation(host.authenticate(caller.token).name, conversation)


class _Lines:
    """A terminal in the shape of the text files that the SDK's stdio transport takes."""

    def __init__(self, terminal: Terminal) -> None:
        self._terminal = terminal

    async def __aiter__(self) -> AsyncIterator[str]:
        with suppress(ConnectionError):
            async for line in self._terminal.stdin:
                yield line.decode("utf-8-sig", errors="replace")

    async def write(self, text: str) -> None:
        with suppress(ConnectionError):
            await self._terminal.out(text.encode())

    async def flush(self) -> None:
        """`write` has already waited for the socket."""
