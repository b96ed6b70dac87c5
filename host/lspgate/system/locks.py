"""Locks between processes. Two installations of lspgate have a daemon each, and share files."""

import os
import sys
import time
from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager, contextmanager

StrPath = str | os.PathLike[str]

if sys.platform == "win32":
    from lspgate.system.windows.files import try_lock as try_lock

    def _wait_for(path: StrPath) -> int:
        while (lock := try_lock(path)) is None:
            time.sleep(0.002)
        return lock
else:
    import fcntl

    def try_lock(path: StrPath) -> int | None:
        """A descriptor that holds the lock until it is closed. None while another has it."""
        try:
            return _wait_for(path, fcntl.LOCK_NB)
        except BlockingIOError:
            return None

    def _wait_for(path: StrPath, flags: int = 0) -> int:
        lock = os.open(path, os.O_RDWR | os.O_CREAT, 0o600)
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | flags)
        except BaseException:
            os.close(lock)
            raise
        return lock


@contextmanager
def locked(path: StrPath) -> Iterator[None]:
    """Blocks its thread, so it is for short work."""
    lock = _wait_for(path)
    try:
        yield
    finally:
        os.close(lock)


@asynccontextmanager
async def locked_async(path: StrPath) -> AsyncIterator[int]:
    """Yields the descriptor of the lock file."""
    import asyncio

    while (lock := try_lock(path)) is None:
        await asyncio.sleep(0.01)
    try:
        yield lock
    finally:
        os.close(lock)
