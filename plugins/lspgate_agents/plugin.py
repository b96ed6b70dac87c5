"""What this plugin adds to the host."""

import asyncio
import importlib
from collections.abc import Callable, Mapping
from contextlib import AbstractAsyncContextManager
from typing import TYPE_CHECKING, Any, Literal

from pydantic import Field

from lspgate.api import (
    Action,
    Call,
    Caller,
    Command,
    Conversation,
    Host,
    Params,
    Result,
    StreamCommand,
    Terminal,
    hookimpl,
)
from lspgate_agents.adapters import ADAPTERS
from lspgate_agents.hooks.memory import Memories
from lspgate_agents.switch import turn_off, turn_on

if TYPE_CHECKING:
    AgentName = str
else:
    AgentName = Literal[tuple(ADAPTERS)]


class Mcp(Params):
    edit: bool = Field(False, description="Also offer LspEdit, which writes.")
    repairs: bool = Field(False, description="Also offer LspRepairPlan and LspRepairApply.")


class Agent(Params):
    agent: AgentName = Field(description="Which agent.")


class Setup(Agent):
    remove: bool = Field(False, description="Take lspgate's entries out instead.")
    user: bool = Field(False, description="For all of your projects, not only this workspace.")
    read_only: bool = Field(False, description="Do not offer LspEdit, the tool that writes.")


class AgentsPlugin:
    def __init__(self, host: Host) -> None:
        self._host = host
        self._memories = Memories(host.folders)

    @hookimpl
    def lspgate_actions(self) -> list[Action[Any]]:
        examples = ["setup claude", "setup codex --user", "setup gemini --remove"]
        return [
            Action(
                "agent.setup",
                "Register lspgate's hooks and MCP server with an agent.",
                Setup,
                _set_up,
                "admin",
                "write",
                Command("setup", ["agent"], examples=examples, everyday=True),
                scoped=False,
                policy="human-only",
            ),
            Action(
                "agent.off",
                "Silence the agents' hooks in this workspace.",
                Params,
                turn_off,
                "admin",
                "write",
                Command("off", everyday=True),
                scoped=False,
                policy="human-only",
            ),
            Action(
                "agent.on",
                "Undo `lspgate off`.",
                Params,
                turn_on,
                "admin",
                "write",
                Command("on", everyday=True),
                scoped=False,
                policy="open",
            ),
            Action(
                "agent.hooks",
                "Say which agents' hooks are set up for this workspace.",
                Params,
                _registered,
                command=Command("agent hooks"),
                scoped=False,
            ),
        ]

    @hookimpl
    def lspgate_stream_commands(self) -> list[StreamCommand[Any]]:
        return [
            StreamCommand(
                Command("mcp"),
                "Serve the six tools over MCP on standard input and output.",
                Mcp,
                self._serve_mcp,
                relay="mcp",
            ),
            StreamCommand(
                Command("hook", ["agent"]),
                "Answer an agent's hook. It reads the payload on standard input; "
                "`lspgate setup` registers it.",
                Agent,
                self._serve_hook,
            ),
        ]

    @hookimpl
    async def lspgate_mcp_app(
        self, caller_of: Callable[[Mapping[str, Any]], Caller]
    ) -> AbstractAsyncContextManager[Any]:
        await _load_mcp()
        from lspgate_agents.mcp import http_app

        return http_app(self._host, caller_of)

    @hookimpl
    def lspgate_conversation_ended(self, conversation: Conversation) -> None:
        self._memories.forget(conversation)

    async def _serve_mcp(self, caller: Caller, params: Mcp, terminal: Terminal) -> int:
        await _load_mcp()
        from lspgate_agents.mcp import offered_tools, serve_stdio

        tools = offered_tools(self._host, params.repairs, params.edit)
        await serve_stdio(self._host, tools, caller, terminal)
        return 0

    async def _serve_hook(self, caller: Caller, params: Agent, terminal: Terminal) -> int:
        from lspgate_agents.hooks.command import HookCommand

        return await HookCommand(self._host, self._memories).serve(caller, params.agent, terminal)


async def _load_mcp() -> None:
    """The SDK takes a second to load, in which other callers should still be served."""
    await asyncio.to_thread(importlib.import_module, "lspgate_agents.mcp")


async def _set_up(call: Call, params: Setup) -> Result:
    from lspgate_agents.setup.actions import set_up

    return await set_up(call, params.agent, params.remove, params.user, params.read_only)


async def _registered(call: Call, _: Params) -> Result:
    from lspgate_agents.setup.actions import registered

    return await registered(call)
