"""One journal per tree in use, fed by a watcher where that works and by scans elsewhere."""

import asyncio
import time
from collections import defaultdict
from dataclasses import dataclass, field
from typing import Protocol

from lspgate.api import Journal
from lspgate.place.scanner import Scanner
from lspgate.place.watcher import Watcher
from lspgate.system.events import can_watch

_SPARE_TREES = 4


class _Tracker(Protocol):
    journal: Journal

    async def refresh(self) -> bool: ...

    def close(self) -> None: ...


@dataclass
class _Tree:
    lock: asyncio.Lock = field(default_factory=asyncio.Lock)
    tracker: _Tracker | None = None
    used: float = 0


class Trees:
    def __init__(self) -> None:
        self._trees: dict[str, _Tree] = defaultdict(_Tree)

    async def journal(self, root: str) -> Journal:
        tree = self._trees[root]
        tree.used = time.monotonic()
        # A watcher's refresh never waits, so it needs no task. Every warm call comes this way.
        watcher = None if tree.lock.locked() or isinstance(tree.tracker, Scanner) else tree.tracker
        if watcher is not None and await watcher.refresh():
            return watcher.journal
        # Shielded, because a refresh that stopped halfway would lose what it had seen.
        return await asyncio.shield(self._refresh(root, tree))

    async def _refresh(self, root: str, tree: _Tree) -> Journal:
        async with tree.lock:
            if tree.tracker is not None and await tree.tracker.refresh():
                return tree.tracker.journal
            if tree.tracker is not None:
                tree.tracker.close()
            tree.tracker = await asyncio.to_thread(_track, root)
            await tree.tracker.refresh()
            return tree.tracker.journal

    def sweep(self, idle_seconds: float) -> None:
        """Close the trees that have no subscriber, but for a few recent ones."""
        free = [
            (time.monotonic() - tree.used, root)
            for root, tree in self._trees.items()
            if not tree.lock.locked() and not (tree.tracker and tree.tracker.journal.subscribers)
        ]
        for rank, (idle, root) in enumerate(sorted(free)):
            if idle > (idle_seconds if rank < _SPARE_TREES else 5):
                tracker = self._trees.pop(root).tracker
                if tracker is not None:
                    tracker.close()


def _track(root: str) -> _Tracker:
    try:
        return Watcher(root) if can_watch(root) else Scanner(root)
    except OSError:
        return Scanner(root)
