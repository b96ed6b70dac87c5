"""Handing the daemon a command's standard input and output. `pipes` is the other end."""

import _socket
import os
import stat
import struct
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from lspgate.system.sockets import Connection

_STREAMS = (0, 1)


@contextmanager
def handed_over(link: Connection) -> Iterator[bool]:
    """False if they have to be relayed after all."""
    if sys.platform == "win32":  # A plain pipe would need a thread of the daemon's.
        yield False
        return
    modes = {stream: os.get_blocking(stream) for stream in _STREAMS} if _can_hand_over(link) else {}
    rights = [(_socket.SOL_SOCKET, _socket.SCM_RIGHTS, struct.pack("2i", *_STREAMS))]
    with suppress(ConnectionError):  # That the daemon is gone shows in `receive`.
        link.sendmsg([b"\0"], rights if modes else [])
    try:
        yield bool(modes)
    finally:
        # The daemon makes them non-blocking, which the next program on them would inherit.
        for stream, blocking in modes.items():
            os.set_blocking(stream, blocking)


def _can_hand_over(link: Connection) -> bool:
    """The daemon can wait on two pipes or sockets. A closed stream's number went to the link."""
    if sys.platform == "win32" or link.fileno() in _STREAMS:
        return False
    kinds = {stat.S_IFMT(os.fstat(stream).st_mode) for stream in _STREAMS}
    return kinds <= {stat.S_IFIFO, stat.S_IFSOCK} and not os.path.sameopenfile(*_STREAMS)
