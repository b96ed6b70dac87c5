"""One journal per tree in use, fed by a watcher where that works and by scans elsewhere."""

import asyncio
import time
from collections import defaultdict
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field

from lspgate.api import Journal
from lspgate.api.place_settings import Watch
from lspgate.place.scanner import Scanner
from lspgate.place.watcher import Watcher
from lspgate.system.events import HAS_INOTIFY, is_local
from lspgate.tree.zones import Zone, zone_of_root

_SPARE_TREES = 4
_AUDIT_SECONDS, _PAUSE_SECONDS = 60, 5
"""A tree that is in use is audited this often, once no call has come for a moment."""


@dataclass
class _Tree:
    lock: asyncio.Lock = field(default_factory=asyncio.Lock)
    tracker: Watcher | Scanner | None = None
    used: float = 0
    audited: float = field(default_factory=time.monotonic)
    auditing: asyncio.Task[None] | None = None

    def drop(self) -> None:
        tracker, self.tracker = self.tracker, None
        if tracker is not None:
            tracker.close()

    async def audit(self) -> None:
        async with self.lock:
            try:
                if isinstance(self.tracker, Scanner) and self.tracker.stream:
                    await self.tracker.audit()
            except Exception:
                self.drop()  # The next call meets it again, and tells.


class Trees:
    def __init__(self, watch: Callable[[], Watch] = lambda: "auto") -> None:
        self._watch = watch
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
            try:
                if tree.tracker is not None and await tree.tracker.refresh():
                    return tree.tracker.journal
                tree.drop()
                tree.tracker = await asyncio.to_thread(_track, root, self._watch())
                await tree.tracker.refresh()
                return tree.tracker.journal
            except BaseException:
                tree.drop()
                raise

    def sweep(self, idle_seconds: float) -> None:
        """Close the trees that have no subscriber, but for a few recent ones. Audit the rest."""
        free = [
            (time.monotonic() - tree.used, root)
            for root, tree in self._trees.items()
            if not tree.lock.locked() and not (tree.tracker and tree.tracker.journal.subscribers)
        ]
        for rank, (idle, root) in enumerate(sorted(free)):
            if idle > (idle_seconds if rank < _SPARE_TREES else 5):
                self._trees.pop(root).drop()
        now = time.monotonic()
        for tree in self._trees.values():
            is_due = tree.audited < min(tree.used, now - _AUDIT_SECONDS)
            if is_due and tree.used < now - _PAUSE_SECONDS:
                tree.audited, tree.auditing = now, asyncio.create_task(tree.audit())

    def close(self) -> None:
        for tree in self._trees.values():
            if not tree.lock.locked():
                tree.drop()


def _track(root: str, watch: Watch) -> Watcher | Scanner:
    if watch == "scan" or not is_local(root):
        return Scanner(root)
    if watch == "auto" and HAS_INOTIFY:
        with suppress(OSError):
            return Watcher(root)
        return Scanner(root)
    # A package folder is listed one level deep, which is not worth a cookie in it.
    return Scanner(root, listens=zone_of_root(root) is Zone.SOURCE)
