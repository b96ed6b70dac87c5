"""The daemon's socket, which only its owner can open."""

import _socket
import os

TYPE_CHECKING = False
if TYPE_CHECKING:
    import socket
    from asyncio import Server, StreamReader, StreamWriter
    from collections.abc import Awaitable, Callable

_BACKLOG = 512


def socket_folder() -> str:
    # Not below the state folder, whose path may be too long for a socket, nor in
    # XDG_RUNTIME_DIR, which agents strip from the environment of their MCP servers.
    return f"/tmp/lspgate-{os.getuid()}"


def claim_folder(path: str) -> bool:
    """Make the folder if need be. False if anyone else owns it or can enter it."""
    os.makedirs(path, 0o700, exist_ok=True)
    status = os.lstat(path)
    return status.st_uid == os.getuid() and not status.st_mode & 0o077


def connect(path: str, patience: float) -> _socket.socket | None:
    """None when nobody listens."""
    connection = _socket.socket(_socket.AF_UNIX)
    connection.settimeout(patience)
    try:
        connection.connect(path)
    except OSError as error:
        connection.close()
        if isinstance(error, FileNotFoundError | ConnectionRefusedError):
            return None
        raise
    return connection


def listen(path: str) -> "socket.socket":
    """It replaces what a dead daemon has left there."""
    import socket

    if os.path.lexists(path):
        os.unlink(path)
    listener = socket.socket(socket.AF_UNIX)
    listener.bind(path)
    os.chmod(path, 0o600)
    listener.listen(_BACKLOG)
    return listener


async def serve(
    listener: "socket.socket",
    accept: "Callable[[StreamReader, StreamWriter], Awaitable[None]]",
    line_limit: int,
) -> "Server":
    import asyncio

    return await asyncio.start_unix_server(
        accept, sock=listener, limit=line_limit, backlog=_BACKLOG
    )


async def as_streams(connection: _socket.socket) -> "tuple[StreamReader, StreamWriter]":
    import asyncio
    import socket

    return await asyncio.open_unix_connection(sock=socket.socket(fileno=connection.detach()))
