"""What this plugin adds to the host."""

import asyncio
import importlib
from typing import Any

from pydantic import Field

from lspgate.api import Caller, Command, Host, Params, StreamCommand, Terminal, hookimpl


class Serve(Params):
    http: str = Field(description="HOST:PORT to listen on. Port 0 takes a free one.")
    allow_origin: list[str] = Field(
        [], description="A web origin to accept beside this machine's own. Repeatable."
    )
    cert: str | None = Field(None, description="A PEM certificate chain, to speak HTTPS.")
    key: str | None = Field(None, description="Its private key, unless that file holds it.")


class HttpPlugin:
    def __init__(self, host: Host) -> None:
        self._host = host

    @hookimpl
    def lspgate_stream_commands(self) -> list[StreamCommand[Any]]:
        return [
            StreamCommand(
                Command("serve", examples=["serve --http 127.0.0.1:8750"]),
                "Serve MCP and the server routes over HTTP, to holders of an account's token.",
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
