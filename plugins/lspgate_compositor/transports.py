"""The two ways in: the command's own streams, and TCP on loopback."""

import asyncio
import ipaddress
from contextlib import suppress
from dataclasses import replace
from typing import Any

from lspgate.api import Caller, Failure, Host, Terminal
from lspgate_compositor.plugin import Listen, Stdio
from lspgate_compositor.session import Session


async def serve_stdio(host: Host, caller: Caller, _: Stdio, terminal: Terminal) -> int:
    host.authenticate(caller.token)
    return await Session(host, caller, terminal.stdin, terminal.write).run()


async def serve_tcp(host: Host, caller: Caller, params: Listen, terminal: Terminal) -> int:
    """Serve until the command ends."""
    if host.authenticate(caller.token).role != "admin":
        raise Failure("not-authorized", "Only an admin may listen. Use `lspgate lsp` itself.")
    sessions: set[asyncio.Task[Any]] = set()
    stranger = replace(caller, token="")  # No account has this token.

    async def accept(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        def write(data: bytes) -> None:
            if not writer.is_closing():
                writer.write(data)

        task = asyncio.current_task()
        assert task is not None
        sessions.add(task)
        try:
            with suppress(asyncio.CancelledError):
                await Session(host, stranger, reader, write).run()
        finally:
            sessions.discard(task)
            writer.close()

    try:
        server = await asyncio.start_server(accept, *_loopback(params.address))
    except OSError as error:
        cause = f"Cannot listen on {params.address}: {error.strerror}. Choose another port."
        raise Failure("unavailable", cause) from error
    try:
        name, port = server.sockets[0].getsockname()[:2]
        shown = f"[{name}]" if ":" in name else name
        await terminal.out(f"Serving LSP on {shown}:{port}\n".encode())
        await terminal.stdin.read()
    finally:
        server.close()
        for task in sessions:
            task.cancel()
    return 0


def _loopback(address: str) -> tuple[str, int]:
    name, _, port = address.rpartition(":")
    name = "127.0.0.1" if name in ("", "localhost") else name.strip("[]")
    with suppress(ValueError):
        if ipaddress.ip_address(name).is_loopback and 0 <= int(port) < 2**16:
            return name, int(port)
    raise Failure(
        "bad-request",
        f"`{address}` is not a port on loopback, such as 127.0.0.1:7658. "
        "LSP is not encrypted: from another machine, come through an SSH tunnel.",
    )
