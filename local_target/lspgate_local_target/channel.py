"""An SSH session, as a process whose streams keep every byte."""

import asyncio
from contextlib import suppress
from typing import cast

import asyncssh

from lspgate.api import Failure, Process


class Channel(Process, asyncssh.SSHClientSession[bytes]):
    pid = None

    def __init__(self) -> None:
        self.stdout = asyncio.StreamReader(limit=2**20)
        self.stderr = asyncio.StreamReader(limit=2**20)
        self._exited = asyncio.Event()
        """Before `_closed`, when a child of the program holds its streams open."""
        self._closed = asyncio.Event()

    def connection_made(self, chan: asyncssh.SSHClientChannel[bytes]) -> None:
        self._channel = chan
        for stream in (self.stdout, self.stderr):
            # A stream pauses its transport when it is full, and a channel can be paused alike.
            stream.set_transport(cast(asyncio.Transport, chan))

    def data_received(self, data: bytes, datatype: int | None) -> None:
        if not self._closed.is_set():
            (self.stdout if datatype is None else self.stderr).feed_data(data)

    def eof_received(self) -> bool:
        self.stdout.feed_eof()
        self.stderr.feed_eof()
        return True

    def exit_status_received(self, status: int) -> None:
        self._exited.set()

    def exit_signal_received(self, signal: str, core_dumped: bool, msg: str, lang: str) -> None:
        self._exited.set()

    def connection_lost(self, exc: Exception | None) -> None:
        self.eof_received()
        self._exited.set()
        self._closed.set()

    def write(self, data: bytes) -> None:
        with suppress(BrokenPipeError):
            self._channel.write(data)

    def end_input(self) -> None:
        self._channel.write_eof()

    async def wait(self) -> int:
        await self._exited.wait()
        code = self._channel.get_returncode()
        if code is None:
            raise Failure("unavailable", "The SSH connection ended. Ask again.")
        return code

    async def close(self) -> bool:
        """Let go of the session. That tells nothing of its program."""
        if self._exited.is_set():
            with suppress(TimeoutError):
                await asyncio.wait_for(self._closed.wait(), 1)  # For the last of its output.
        self._channel.abort()
        self.connection_lost(None)
        return True
