"""What this plugin adds to the host."""

import asyncio
import importlib
from typing import Any

from lspgate.api import Caller, Command, Host, StreamCommand, Terminal, hookimpl
from lspgate.http.params import Serve


class HttpPlugin:
    def __init__(self, host: Host) -> None:
        self._host = host

    @hookimpl
    def lspgate_stream_commands(self) -> list[StreamCommand[Any]]:
        return [
            StreamCommand(
                Command("serve", examples=["serve --http 127.0.0.1:8750"]),
                "Serve MCP and the server routes over HTTP, to callers with an account's token.",
                Serve,
                self._serve,
                relay="none",
            )
        ]

    async def _serve(self, caller: Caller, params: Serve, terminal: Terminal) -> int:
        await asyncio.to_thread(importlib.import_module, "lspgate.http.listener")
        from lspgate.http.listener import serve

        await serve(self._host, caller, params, terminal)
        return 0
