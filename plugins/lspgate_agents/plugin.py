"""What this plugin adds to the host."""

import asyncio
import importlib
from typing import Any

from lspgate.api import Caller, Command, Door, Host, Params, Terminal, hookimpl


class AgentsPlugin:
    def __init__(self, host: Host) -> None:
        self._host = host

    @hookimpl
    def lspgate_doors(self) -> list[Door[Any]]:
        return [
            Door(
                Command("mcp"),
                "Serve the six tools over MCP on standard input and output.",
                Params,
                self._serve_mcp,
                relay="mcp",
            )
        ]

    async def _serve_mcp(self, caller: Caller, _: Params, terminal: Terminal) -> int:
        # The SDK takes a second to load, in which other callers should still be served.
        await asyncio.to_thread(importlib.import_module, "lspgate_agents.mcp")
        from lspgate_agents.mcp import serve_stdio

        await serve_stdio(self._host, caller, terminal)
        return 0
