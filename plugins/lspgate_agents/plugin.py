"""What this plugin adds to the host."""

from collections.abc import Callable, Mapping
from contextlib import AbstractAsyncContextManager
from typing import Any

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
from lspgate.api.lazy import lazy
from lspgate_agents.hooks.memory import Memories
from lspgate_agents.mcp import stdio
from lspgate_agents.mcp.announcements import Announcements
from lspgate_agents.schemas import HookEntry, Mcp, Setup
from lspgate_agents.switch import turn_off, turn_on

_examine = lazy("lspgate_agents.setup.trial:examine")
_http_app = lazy("lspgate_agents.mcp.http:app")


class AgentsPlugin:
    def __init__(self, host: Host) -> None:
        self._host = host
        self._memories = Memories(host.folders)
        self._announcements = Announcements()

    @hookimpl
    def lspgate_actions(self) -> list[Action[Any]]:
        examples = ["setup", "setup --yes", "setup codex --user", "setup gemini --remove"]
        return [
            Action(
                "agent.setup",
                "Register lspgate's hooks and MCP server with the agents in use, or with one.",
                Setup,
                lazy("lspgate_agents.setup.actions:set_up"),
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
                lazy("lspgate_agents.setup.actions:registered"),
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
                HookEntry,
                self._serve_hook,
            ),
        ]

    @hookimpl
    async def lspgate_mcp_app(
        self, caller_of: Callable[[Mapping[str, Any]], Caller]
    ) -> AbstractAsyncContextManager[Any]:
        app: AbstractAsyncContextManager[Any] = await _http_app(self._host, caller_of)
        return app

    @hookimpl
    def lspgate_conversation_ended(self, conversation: Conversation) -> None:
        self._memories.forget(conversation)

    @hookimpl
    async def lspgate_doctor(self, call: Call) -> Result:
        result: Result = await _examine(call)
        return result

    async def _serve_mcp(self, caller: Caller, params: Mcp, terminal: Terminal) -> int:
        await stdio.serve(self._host, self._announcements, caller, params, terminal)
        return 0

    async def _serve_hook(self, caller: Caller, params: HookEntry, terminal: Terminal) -> int:
        from lspgate_agents.hooks.command import HookCommand

        command = HookCommand(self._host, self._memories, self._announcements)
        return await command.serve(caller, params, terminal)
