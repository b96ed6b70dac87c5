"""What this plugin adds to the host."""

import asyncio
import importlib
from collections.abc import Callable, Mapping
from contextlib import AbstractAsyncContextManager
from typing import Any

from pydantic import Field

from lspgate.api import Caller, Command, Door, Host, Params, Terminal, hookimpl


class Mcp(Params):
    repairs: bool = Field(False, description="Also offer LspRepairPlan and LspRepairApply.")


class AgentsPlugin:
    def __init__(self, host: Host) -> None:
        self._host = host

    @hookimpl
    def lspgate_doors(self) -> list[Door[Any]]:
        return [
            Door(
                Command("mcp"),
                "Serve the six tools over MCP on standard input and output.",
                Mcp,
                self._serve_mcp,
                relay="mcp",
            )
        ]

    @hookimpl
    async def lspgate_mcp_app(
        self, caller_of: Callable[[Mapping[str, Any]], Caller]
    ) -> AbstractAsyncContextManager[Any]:
        await _load_mcp()
        from lspgate_agents.mcp import http_app

        return http_app(self._host, caller_of)

    async def _serve_mcp(self, caller: Caller, params: Mcp, terminal: Terminal) -> int:
        await _load_mcp()
        from lspgate_agents.mcp import offered_tools, serve_stdio

        await serve_stdio(self._host, offered_tools(self._host, params.repairs), caller, terminal)
        return 0


async def _load_mcp() -> None:
    """The SDK takes a second to load, in which other callers should still be served."""
    await asyncio.to_thread(importlib.import_module, "lspgate_agents.mcp")
