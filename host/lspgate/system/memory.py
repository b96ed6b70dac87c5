"""How much memory the machine has, and how much of it processes hold."""

import ctypes
import sys
from collections.abc import Collection
from contextlib import suppress
from pathlib import Path

import psutil

_CONTAINER_LIMIT = Path("/sys/fs/cgroup/memory.max")
_ARENAS, _MAPPED_FROM = -8, -3  # M_ARENA_MAX, M_MMAP_THRESHOLD


def total() -> int:
    """In a container, what that may use."""
    size: int = psutil.virtual_memory().total
    with suppress(OSError, ValueError):
        return min(size, int(_CONTAINER_LIMIT.read_text()))
    return size


def keep_heap_compact() -> None:
    # glibc would give each thread its own, where no other can reuse what is freed.
    _ask_glibc("mallopt", _ARENAS, 1)
    # Unless this is set, it rises, and asyncio's large read buffers then fragment the heap.
    _ask_glibc("mallopt", _MAPPED_FROM, 2**17)


def give_back() -> None:
    """glibc keeps freed pages, unless it is asked."""
    _ask_glibc("malloc_trim", 0)


def _ask_glibc(name: str, *arguments: int) -> None:
    if sys.platform == "linux" and (function := getattr(ctypes.CDLL(None), name, None)):
        function(*arguments)


def held_by(pids: Collection[int]) -> dict[int, int]:
    """The resident bytes of each process and its descendants. Pages that they share count twice."""
    sizes = dict.fromkeys(pids, 0)
    for pid in pids:
        with suppress(psutil.Error):
            top = psutil.Process(pid)
            for process in (top, *top.children(recursive=True)):
                with suppress(psutil.Error):
                    sizes[pid] += process.memory_info().rss
    return sizes
