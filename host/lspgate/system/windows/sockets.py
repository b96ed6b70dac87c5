"""A named pipe in place of a socket. The socket's file holds its name, which nobody can guess.

A pipe cannot be half closed. So it carries messages, and an empty one ends the caller's input.
"""

import _winapi
import os
import sys
from contextlib import suppress

from lspgate.system.windows import win32

assert sys.platform == "win32"

TYPE_CHECKING = False
if TYPE_CHECKING:
    from asyncio import StreamReader, StreamWriter
    from collections.abc import Awaitable, Callable
    from typing import Any

_PIPES = "\\\\.\\pipe\\lspgate-"
_BUFFER_BYTES = 2**16
_NO_IMPERSONATION, _NO_REMOTE_CALLERS = 0x0010_0000, 8


class Connection:
    """As much of a socket as the client uses."""

    def __init__(self, handle: int) -> None:
        self._handle = handle
        self._milliseconds = _winapi.INFINITE
        self._read: _winapi.Overlapped | None = None

    def settimeout(self, seconds: float | None) -> None:
        self._milliseconds = _winapi.INFINITE if seconds is None else int(seconds * 1000)

    def sendall(self, data: bytes) -> None:
        self._finish(_winapi.WriteFile(self._handle, data, overlapped=True)[0])

    def shutdown(self, _: int) -> None:
        self.sendall(b"")

    def recv(self, count: int) -> bytes:
        read, self._read = self._read or self._begin(count), None
        return (self._finish(read).getbuffer() or b"") if read else b""

    def arrival(self) -> int | None:
        """An event that is set once `recv` would not wait. None if the pipe has ended."""
        self._read = self._read or self._begin(1)
        return self._read.event if self._read else None

    def detach(self) -> int:
        handle, self._handle = self._handle, 0
        return handle

    def close(self) -> None:
        if handle := self.detach():
            _winapi.CloseHandle(handle)

    __del__ = close

    def _begin(self, count: int) -> "_winapi.Overlapped | None":
        with suppress(BrokenPipeError):
            return _winapi.ReadFile(self._handle, count, overlapped=True)[0]
        return None

    def _finish(self, work: "_winapi.Overlapped") -> "_winapi.Overlapped":
        if _winapi.WaitForMultipleObjects([work.event], False, self._milliseconds):
            work.cancel()
            work.GetOverlappedResult(True)
            raise TimeoutError
        work.GetOverlappedResult(True)
        return work


def socket_folder() -> str:
    # Not by LOCALAPPDATA, which an agent may strip from the environment of its MCP servers.
    return os.path.expanduser("~\\AppData\\Local\\lspgate\\run")


def claim_folder(path: str) -> bool:
    """A profile is private as Windows makes it. `connect` does not rely on that."""
    os.makedirs(path, 0o700, exist_ok=True)
    return True


def connect(path: str, patience: float) -> Connection | None:
    flags = _winapi.FILE_FLAG_OVERLAPPED | _NO_IMPERSONATION
    while True:
        try:
            name = _name(path)
            handle = win32.open_handle(name, win32.READ | win32.WRITE, 0, flags=flags)
            break
        except (FileNotFoundError, PermissionError):  # Gone, going, or another user's by now.
            return None
        except OSError as error:
            if error.winerror != _winapi.ERROR_PIPE_BUSY:
                raise
        # In short waits, since one would outlast a daemon that dies while it loads.
        with suppress(OSError):
            _winapi.WaitNamedPipe(name, 50)
        if (patience := patience - 0.05) < 0:
            return None
    connection = Connection(handle)
    connection.settimeout(patience)
    # Anyone can take the name that a dead daemon has left.
    return connection if win32.owner(handle) == win32.user() else None


def listen(path: str) -> int:
    token = os.urandom(16).hex()
    listener = _instance(_PIPES + token, _winapi.FILE_FLAG_FIRST_PIPE_INSTANCE)
    with open(path, "w") as file:
        file.write(token)
    return listener


def close_listener(listener: int) -> None:
    _winapi.CloseHandle(listener)


async def serve(
    listener: int,
    path: str,
    accept: "Callable[[StreamReader, StreamWriter], Awaitable[None]]",
    line_limit: int,
) -> None:
    """asyncio's own pipe server lets every user connect, so this uses the parts below it."""
    import asyncio
    from asyncio.windows_utils import PipeHandle

    loop: Any = asyncio.get_running_loop()
    name, pipe = _name(path), PipeHandle(listener)
    while True:
        try:
            await loop._proactor.accept_pipe(pipe)
        except ConnectionError:  # The caller has already left.
            pipe, left = PipeHandle(_instance(name)), pipe
            left.close()
            continue
        reader = asyncio.StreamReader(line_limit)
        loop._make_duplex_pipe_transport(pipe, asyncio.StreamReaderProtocol(reader, accept))
        pipe = PipeHandle(_instance(name))


async def as_streams(connection: Connection) -> "tuple[StreamReader, StreamWriter]":
    import asyncio
    from asyncio.windows_utils import PipeHandle

    loop: Any = asyncio.get_running_loop()
    protocol = asyncio.StreamReaderProtocol(reader := asyncio.StreamReader())
    transport = loop._make_duplex_pipe_transport(PipeHandle(connection.detach()), protocol)
    return reader, asyncio.StreamWriter(transport, protocol, reader, loop)


def _name(path: str) -> str:
    with open(path, errors="replace") as file:
        token = file.read()
    return _PIPES + (token if token.isalnum() else "")


def _instance(name: str, flags: int = 0) -> int:
    """A pipe has one instance for each caller."""
    access = _winapi.PIPE_ACCESS_DUPLEX | _winapi.FILE_FLAG_OVERLAPPED | flags
    mode = _winapi.PIPE_TYPE_MESSAGE | _winapi.PIPE_READMODE_MESSAGE | _NO_REMOTE_CALLERS
    sizes = _winapi.PIPE_UNLIMITED_INSTANCES, _BUFFER_BYTES, _BUFFER_BYTES
    return win32.call(
        win32.kernel32.CreateNamedPipeW, name, access, mode, *sizes, 0, win32.mine_alone()
    )
