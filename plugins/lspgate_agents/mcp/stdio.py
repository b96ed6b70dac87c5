"""`lspgate mcp`: one agent's connection, which is one conversation."""

import os
import secrets
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from lspgate.api import Caller, Failure, Host, Terminal
from lspgate.system.paths import HOST, home_of
from lspgate_agents.checkouts import git_top
from lspgate_agents.mcp.announcements import Announcements
from lspgate_agents.mcp.protocol import Connection
from lspgate_agents.mcp.tools import Json, Tools
from lspgate_agents.schemas import Mcp


async def serve(
    host: Host, announcements: Announcements, caller: Caller, params: Mcp, terminal: Terminal
) -> None:
    tools = Tools(host, params.repairs, params.edit)
    if params.plugin_of and _has_tools_from_setup(params.plugin_of, caller):
        tools.actions.clear()
    conversation = caller.conversation or f"mcp-{secrets.token_hex(6)}"
    caller = replace(caller, conversation=conversation)
    if caller.workspace and not HOST.contains(caller.workspace, caller.directory or os.sep):
        # Agents start MCP servers anywhere, and a model's paths mean the workspace.
        caller = replace(caller, directory=caller.workspace)

    async def call_tool(name: str, arguments: Mapping[str, Any], meta: Mapping[str, Any]) -> Json:
        def who() -> tuple[Caller, str]:
            account = host.authenticate(caller.token).name
            if params.follow_hooks:
                return announcements.find(account, caller, name, arguments), ""
            return announcements.follow(account, caller, meta)

        return await tools.call(name, arguments, who)

    try:
        await Connection(terminal, tools, call_tool).serve()
    finally:
        with suppress(Failure):
            await host.end_conversation(host.authenticate(caller.token).name, conversation)


def _has_tools_from_setup(agent: str, caller: Caller) -> bool:
    from lspgate_agents.adapters import ADAPTERS
    from lspgate_agents.setup.registration import has_server

    adapter, env, start = ADAPTERS[agent], caller.env, caller.directory or os.sep
    in_project = adapter.project_files(Path(git_top(start) or start))
    return has_server(adapter, [in_project[1], adapter.user_files(home_of(env), env)[1]], env)
