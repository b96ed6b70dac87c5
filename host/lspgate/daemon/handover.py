"""Serving a stream command on its own pipes, which spares each message a trip through it."""

import asyncio
import errno
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass

from lspgate.api import Failure, Terminal
from lspgate.client import wire
from lspgate.system.pipes import open_reader, open_writer, receive


@dataclass
class _Pipes:
    relayed: Terminal
    stdin: asyncio.StreamReader
    inlet: asyncio.ReadTransport
    outlet: asyncio.StreamWriter

    def write(self, data: bytes) -> None:
        if self.outlet.is_closing():
            self.inlet.close()  # Nobody listens any more.
        else:
            self.outlet.write(data)

    async def out(self, data: bytes) -> None:
        self.write(data)
        await self.outlet.drain()

    async def err(self, data: bytes) -> None:
        await self.relayed.err(data)

    async def drop_when_gone(self) -> None:
        """The command sends nothing more, so the end of its stream means that it has left."""
        with suppress(ConnectionError):
            await self.relayed.stdin.read(1)
        self.drop()

    def drop(self) -> None:
        self.inlet.close()
        if not self.outlet.is_closing() or self.outlet.transport.get_write_buffer_size():
            self.outlet.transport.abort()


@asynccontextmanager
async def handed_over(relayed: Terminal, link: asyncio.StreamWriter) -> AsyncIterator[Terminal]:
    """The command's own streams if it hands them over, and else the relayed ones."""
    try:
        descriptors = await receive(link, wire.frame(wire.RELAY, b"direct"))
    except OSError as error:
        if error.errno != errno.EMFILE:
            raise
        message = "The daemon has too many open files. Raise `ulimit -n`."
        raise Failure("unavailable", message) from error
    if not descriptors:
        yield relayed
        return
    source, sink = descriptors
    pipes = _Pipes(relayed, *await open_reader(source), await open_writer(sink))
    watching = asyncio.create_task(pipes.drop_when_gone())
    try:
        yield pipes
        pipes.outlet.close()
        with suppress(ConnectionError):
            await pipes.outlet.wait_closed()
    finally:
        watching.cancel()
        pipes.drop()
