"""What this plugin adds to the host."""

from functools import partial
from typing import Any

from lspgate.api import Command, Host, StreamCommand, hookimpl
from lspgate.api.lazy import lazy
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
                partial(lazy("lspgate.http.listener:serve"), self._host),
                relay="none",
            )
        ]
