"""What this plugin adds to the host."""

import asyncio
import importlib
from typing import Any

from pydantic import Field

from lspgate.api import (
    Caller,
    Command,
    Host,
    Params,
    StreamCommand,
    Terminal,
    hookimpl,
)


class Stdio(Params):
    stdio: bool = Field(False, description="Changes nothing; some editors always pass it.")


class Listen(Params):
    address: str = Field(description="PORT or HOST:PORT on loopback. Port 0 picks a free one.")


class CompositorPlugin:
    def __init__(self, host: Host) -> None:
        self._host = host

    @hookimpl
    def lspgate_stream_commands(self) -> list[StreamCommand[Any]]:
        return [
            StreamCommand(
                Command("lsp", examples=["lsp", "lsp --on sandbox", "lsp listen 7658"]),
                "Serve LSP to an editor on standard input and output.",
                Stdio,
                self._serve,
                relay="direct",
            ),
            StreamCommand(
                Command("lsp listen", ["address"], examples=["lsp listen 127.0.0.1:7658"]),
                "Serve LSP over TCP to clients that pass a token in `initializationOptions`.",
                Listen,
                self._listen,
                relay="none",
            ),
        ]

    async def _serve(self, caller: Caller, _: Stdio, terminal: Terminal) -> int:
        await _load()
        from lspgate_compositor.transports import serve_stdio

        return await serve_stdio(self._host, caller, terminal)

    async def _listen(self, caller: Caller, params: Listen, terminal: Terminal) -> int:
        await _load()
        from lspgate_compositor.transports import serve_tcp

        return await serve_tcp(self._host, caller, params.address, terminal)


async def _load() -> None:
    """lsprotocol takes most of a second to load, in which other callers should be served."""
    await asyncio.to_thread(importlib.import_module, "lspgate_compositor.transports")
