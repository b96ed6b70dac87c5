"""The action table's tools as an MCP server, on the official SDK."""

import os
import re
import secrets
from collections.abc import AsyncIterator, Callable, Mapping
from contextlib import asynccontextmanager, suppress
from dataclasses import replace
from pathlib import Path
from typing import Any, cast

from mcp import types
from mcp.server.context import ServerRequestContext
from mcp.server.lowlevel import Server
from mcp.server.stdio import stdio_server
from mcp.server.streamable_http_manager import StreamableHTTPSessionManager

from lspgate.api import VERSION, Action, Caller, Failure, Host, Terminal
from lspgate.system.paths import HOST, home_of
from lspgate_agents import instructions
from lspgate_agents.adapters import ADAPTERS
from lspgate_agents.announcements import Announcements
from lspgate_agents.checkouts import git_top
from lspgate_agents.schemas import Mcp
from lspgate_agents.setup.registration import has_server

_APPLY_COMMAND = re.compile(r"(?<=To apply it: )`lspgate repair apply (plan-\w+)`")
_OPTIONAL_TOOLS = {
    "--edit": {"LspEdit": "LspEdit"},
    "--repairs": {"LspRepairPlan": "repair.plan", "LspRepairApply": "repair.apply"},
}

Tools = Mapping[str, Action[Any]]
CallerOf = Callable[[ServerRequestContext[Any], types.CallToolRequestParams], tuple[Caller, str]]
"""Who makes a call, and any note to add to its answer."""


def offered_tools(host: Host, repairs: bool = False, edit: bool = False) -> Tools:
    """Actions by the names that a model sees."""
    tools = {name: action for name, action in host.actions.items() if action.tool}
    for flag in ["--edit"] * edit + ["--repairs"] * repairs:
        for name, action in _OPTIONAL_TOOLS[flag].items():
            if action not in host.actions:
                raise Failure("unavailable", f"No plugin offers {action}. Leave out {flag}.")
            tools[name] = host.actions[action]
    return tools


def _build_server(host: Host, tools: Tools, caller_of: CallerOf) -> Server:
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
        try:
            if params.name not in tools:
                message = f"There is no tool {params.name}. The tools are: {', '.join(tools)}."
                raise Failure("bad-request", message)
            caller, note = caller_of(context, params)
            result = await host.call(caller, tools[params.name].name, params.arguments or {})
        except Failure as failure:
            result, note = failure.to_result(), ""
        text = _APPLY_COMMAND.sub(r"LspRepairApply with the `plan_id` \1", result.text)
        # A file name that is not UTF-8 could not be sent as it is.
        text = (text + f"\n{note}" * bool(note)).encode(errors="replace").decode()
        return types.CallToolResult(content=[types.TextContent(text=text)], is_error=result.failed)

    return Server(
        "lspgate",
        version=VERSION,
        instructions=instructions.of_tools("LspEdit" in tools) if tools else None,
        on_list_tools=list_tools,
        on_call_tool=call_tool,
    )


@asynccontextmanager
async def http_app(
    host: Host, caller_of: Callable[[Mapping[str, Any]], Caller]
) -> AsyncIterator[Any]:
    """Stateless, so every request brings its own token and scope, in old protocols and new."""
    server = _build_server(
        host,
        offered_tools(host),
        lambda context, _: (caller_of(cast(Any, context.request).scope), ""),
    )
    manager = StreamableHTTPSessionManager(
        server, json_response=True, stateless=True, json_cancel_on_disconnect=True
    )
    async with manager.run():
        yield manager.handle_request


async def serve_stdio(
    host: Host, announcements: Announcements, caller: Caller, params: Mcp, terminal: Terminal
) -> None:
    tools = offered_tools(host, params.repairs, params.edit)
    if params.plugin_of and _has_tools_from_setup(params.plugin_of, caller):
        tools = {}
    conversation = caller.conversation or f"mcp-{secrets.token_hex(6)}"
    caller = replace(caller, conversation=conversation)
    if caller.workspace and not HOST.contains(caller.workspace, caller.directory or os.sep):
        # Agents start MCP servers anywhere, and a model's paths mean the workspace.
        caller = replace(caller, directory=caller.workspace)

    def caller_of(
        context: ServerRequestContext[Any], call: types.CallToolRequestParams
    ) -> tuple[Caller, str]:
        account = host.authenticate(caller.token).name
        if params.follow_hooks:
            return announcements.find(account, caller, call.name, call.arguments or {}), ""
        return announcements.follow(account, caller, context.meta or {})

    server = _build_server(host, tools, caller_of)
    lines = cast(Any, _Lines(terminal))
    try:
        async with stdio_server(lines, lines) as (incoming, outgoing):
            await server.run(incoming, outgoing, server.create_initialization_options())
    finally:
        with suppress(Failure):
            await host.end_conversation(host.authenticate(caller.token).name, conversation)


def _has_tools_from_setup(agent: str, caller: Caller) -> bool:
    adapter, env, start = ADAPTERS[agent], caller.env, caller.directory or os.sep
    in_project = adapter.project_files(Path(git_top(start) or start))
    return has_server(adapter, [in_project[1], adapter.user_files(home_of(env), env)[1]], env)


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
