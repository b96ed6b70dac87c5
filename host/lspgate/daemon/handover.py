"""Serving a stream command on its own pipes, which spares each message a trip through it."""

import asyncio
import os
import socket
import stat
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass

from lspgate.api import Failure, Terminal
from lspgate.client import wire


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
    descriptors = await _receive(link)
    if not descriptors:
        yield relayed
        return
    source, sink = descriptors
    stdin = asyncio.StreamReader()
    inlet, _ = await asyncio.get_running_loop().connect_read_pipe(
        lambda: asyncio.StreamReaderProtocol(stdin), os.fdopen(source, "rb", 0)
    )
    pipes = _Pipes(relayed, stdin, inlet, await _writer(sink))
    watching = asyncio.create_task(pipes.drop_when_gone())
    try:
        yield pipes
        pipes.outlet.close()
        with suppress(ConnectionError):
            await pipes.outlet.wait_closed()
    finally:
        watching.cancel()
        pipes.drop()


async def _receive(link: asyncio.StreamWriter) -> list[int]:
    """asyncio's own reading would drop the descriptors, so it pauses meanwhile."""
    loop, arrived, transport = asyncio.get_running_loop(), asyncio.Event(), link.transport
    assert isinstance(transport, asyncio.ReadTransport)
    transport.pause_reading()
    link.write(wire.frame(wire.RELAY, b"direct"))
    with transport.get_extra_info("socket").dup() as twin:
        loop.add_reader(twin, arrived.set)
        try:
            await arrived.wait()
        finally:
            loop.remove_reader(twin)
        _, descriptors, flags, _ = socket.recv_fds(twin, 1, 2)
    transport.resume_reading()
    if flags & socket.MSG_CTRUNC:
        for descriptor in descriptors:
            os.close(descriptor)
        raise Failure("unavailable", "The daemon has too many open files. Raise `ulimit -n`.")
    return descriptors


async def _writer(descriptor: int) -> asyncio.StreamWriter:
    # Editors on libuv connect by sockets, and as a pipe asyncio would close a half-closed one.
    if stat.S_ISSOCK(os.fstat(descriptor).st_mode):
        return (await asyncio.open_connection(sock=socket.socket(fileno=descriptor)))[1]
    loop = asyncio.get_running_loop()
    transport, protocol = await loop.connect_write_pipe(
        lambda: asyncio.StreamReaderProtocol(asyncio.StreamReader()), os.fdopen(descriptor, "wb", 0)
    )
    return asyncio.StreamWriter(transport, protocol, None, loop)
