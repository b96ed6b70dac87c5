"""What this plugin adds to the host."""

from functools import partial
from typing import Any

from pydantic import Field

from lspgate.api import (
    Command,
    Host,
    Params,
    StreamCommand,
    hookimpl,
)
from lspgate.api.lazy import lazy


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
                partial(lazy("lspgate_compositor.transports:serve_stdio"), self._host),
                relay="direct",
            ),
            StreamCommand(
                Command("lsp listen", ["address"], examples=["lsp listen 127.0.0.1:7658"]),
                "Serve LSP over TCP to clients that pass a token in `initializationOptions`.",
                Listen,
                partial(lazy("lspgate_compositor.transports:serve_tcp"), self._host),
                relay="none",
            ),
        ]
