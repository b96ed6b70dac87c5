"""How much memory the machine has, and how much of it processes hold."""

import ctypes
import sys
from collections.abc import Collection
from contextlib import suppress
from pathlib import Path

import psutil

_CONTAINER_LIMIT = Path("/sys/fs/cgroup/memory.max")


def total() -> int:
    """In a container, what that may use."""
    size: int = psutil.virtual_memory().total
    with suppress(OSError, ValueError):
        return min(size, int(_CONTAINER_LIMIT.read_text()))
    return size


def give_back() -> None:
    """glibc keeps the pages that its threads have freed, unless it is asked."""
    if sys.platform == "linux" and (trim := getattr(ctypes.CDLL(None), "malloc_trim", None)):
        trim(0)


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
