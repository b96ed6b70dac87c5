"""The daemon's socket, which only its owner can open."""

import _socket
import os
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from asyncio import StreamReader, StreamWriter
    from collections.abc import Awaitable, Callable

__all__ = [
    "Connection",
    "as_streams",
    "claim_folder",
    "close_listener",
    "connect",
    "listen",
    "serve",
    "socket_folder",
]

if sys.platform == "win32":
    from lspgate.system.windows.sockets import (
        Connection,
        as_streams,
        claim_folder,
        close_listener,
        connect,
        listen,
        serve,
        socket_folder,
    )
else:
    _BACKLOG = 512
    Connection = _socket.socket
    close_listener = os.close

    def socket_folder() -> str:
        # A socket's path holds 104 bytes on macOS, too few for its TMPDIR or a state folder.
        # XDG_RUNTIME_DIR is stripped by agents from the environment of their MCP servers.
        return f"/tmp/lspgate-{os.getuid()}"

    def claim_folder(path: str) -> bool:
        """Make the folder if need be. False if anyone else owns it or can enter it."""
        os.makedirs(path, 0o700, exist_ok=True)
        status = os.lstat(path)
        return status.st_uid == os.getuid() and not status.st_mode & 0o077

    def connect(path: str, patience: float) -> Connection | None:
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

    def listen(path: str) -> int:
        """It replaces what a dead daemon has left there."""
        if os.path.lexists(path):
            os.unlink(path)
        listener = _socket.socket(_socket.AF_UNIX)
        listener.bind(path)
        os.chmod(path, 0o600)
        listener.listen(_BACKLOG)
        return listener.detach()

    async def serve(
        listener: int,
        path: str,
        accept: "Callable[[StreamReader, StreamWriter], Awaitable[None]]",
        line_limit: int,
    ) -> None:
        """Accept callers until it is cancelled."""
        import asyncio
        import socket

        server = await asyncio.start_unix_server(
            accept, sock=socket.socket(fileno=listener), limit=line_limit, backlog=_BACKLOG
        )
        try:
            await asyncio.Event().wait()
        finally:
            server.close()

    async def as_streams(connection: Connection) -> "tuple[StreamReader, StreamWriter]":
        import asyncio
        import socket

        return await asyncio.open_unix_connection(sock=socket.socket(fileno=connection.detach()))
