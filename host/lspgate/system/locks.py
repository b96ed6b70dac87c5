"""Locks between processes. Two installations of lspgate have a daemon each, and share files."""

import fcntl
import os
from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager, contextmanager

StrPath = str | os.PathLike[str]


def try_lock(path: StrPath) -> int | None:
    """A descriptor that holds the lock until it is closed. None while another process has it."""
    lock = _open(path)
    try:
        fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        os.close(lock)
        return None
    return lock


@contextmanager
def locked(path: StrPath) -> Iterator[None]:
    """Blocks its thread, so it is for short work."""
    lock = _open(path)
    try:
        fcntl.flock(lock, fcntl.LOCK_EX)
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


def _open(path: StrPath) -> int:
    return os.open(path, os.O_RDWR | os.O_CREAT, 0o600)
