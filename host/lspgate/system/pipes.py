"""Taking over the standard input and output that a command sends. `handover` is the other end."""

import asyncio
import errno
import os
import socket
import stat
import sys


async def receive(link: asyncio.StreamWriter, request: bytes) -> list[int]:
    """Ask for the two descriptors. Empty where the command cannot send them."""
    if sys.platform == "win32":
        link.write(request)
        return []
    loop, arrived, transport = asyncio.get_running_loop(), asyncio.Event(), link.transport
    assert isinstance(transport, asyncio.ReadTransport)
    transport.pause_reading()  # asyncio's own reading would drop them.
    link.write(request)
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
        raise OSError(errno.EMFILE, os.strerror(errno.EMFILE))
    return descriptors


async def open_reader(descriptor: int) -> tuple[asyncio.StreamReader, asyncio.ReadTransport]:
    reader = asyncio.StreamReader()
    transport, _ = await asyncio.get_running_loop().connect_read_pipe(
        lambda: asyncio.StreamReaderProtocol(reader), os.fdopen(descriptor, "rb", 0)
    )
    return reader, transport


async def open_writer(descriptor: int) -> asyncio.StreamWriter:
    # Editors on libuv connect by sockets, and as a pipe asyncio would close a half-closed one.
    if stat.S_ISSOCK(os.fstat(descriptor).st_mode):
        return (await asyncio.open_connection(sock=socket.socket(fileno=descriptor)))[1]
    loop = asyncio.get_running_loop()
    transport, protocol = await loop.connect_write_pipe(
        lambda: asyncio.StreamReaderProtocol(asyncio.StreamReader()), os.fdopen(descriptor, "wb", 0)
    )
    return asyncio.StreamWriter(transport, protocol, None, loop)
