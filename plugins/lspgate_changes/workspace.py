"""One workspace in one place: its snapshots, its log and what is cached of both."""

import asyncio
import time
from collections.abc import Awaitable, Callable, Hashable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

from lspgate.api import Call, Diagnostic, Journal, Snapshot, Verdict, servers_of
from lspgate.api.recent import Recent
from lspgate_changes.baselines.cache import Cache
from lspgate_changes.baselines.replicas import ReplicaSlot
from lspgate_changes.history.authorship import Authorship
from lspgate_changes.history.log import Log
from lspgate_changes.impact.graph import Graph
from lspgate_changes.store import Store, Stored
from lspgate_changes.tree.commits import Commits
from lspgate_changes.tree.git_state import GitStates
from lspgate_changes.tree.tracker import Tracker

T = TypeVar("T")

_MAX_DIFFERENCES = 2000
_PRUNE_SECONDS, _PRUNE_ENTRIES = 600, 100


@dataclass(frozen=True)
class Moment:
    """The workspace as one call saw it."""

    call: Call
    now: Snapshot
    environment: Hashable
    """Verdicts are compared only where this is equal."""
    graph: Graph
    journal: Journal | None
    cursor: int


class Workspace:
    # These are there once it is loaded, and are replaced when it is loaded anew.
    tracker: Tracker
    log: Log
    commits: Commits
    authorship: Authorship

    def __init__(self, folder: Path) -> None:
        self.store = Store(folder)
        self.replica = ReplicaSlot()
        self.published: dict[str, tuple[Verdict, Verdict]] = {}
        """Each file's latest verdict from its servers, and with the other sources added."""
        self.matches: Recent[Hashable, dict[Diagnostic, Diagnostic]] = Recent(1024)
        """For two versions of a file with their findings, the old finding behind each new one."""
        self.used = time.monotonic()
        self.loads = 0
        """A log that is loaded anew may have lost entries, whose positions others then take."""
        self._updates: set[asyncio.Task[Any]] = set()
        self._states = GitStates()
        self._caches: Recent[Hashable, Cache] = Recent(3)
        self._graph: Graph | None = None
        self.told: dict[int, set[Diagnostic]] = {}
        """By their position in the log, what the answers to lspgate's own edits have said."""
        self._ignored_version = 0
        self._ignored_lock = asyncio.Lock()
        self._pruned = 0.0, 0, 0
        """When, at what position of the log, and how many bytes were left."""

    @property
    def is_loaded(self) -> bool:
        return self.loads > 0

    async def update(
        self, call: Call, work: Callable[[], Awaitable[T]] | None = None, rescan: bool = False
    ) -> T | None:
        """Log what has changed on disk, then do `work` on the log. Both are stored or neither."""
        self.used = time.monotonic()
        given_up = asyncio.Event()
        task = asyncio.create_task(self._update(call, work, rescan, given_up))
        self._updates.add(task)
        task.add_done_callback(self._updates.discard)
        try:
            # Shielded, because a step that is cut off costs a scan of the whole tree.
            return await asyncio.shield(task)
        finally:
            given_up.set()

    async def write(self, call: Call, work: Callable[[], object]) -> None:
        """`update`, for work that waits for nothing."""

        async def at_once() -> None:
            work()

        await self.update(call, at_once)

    async def load(self, call: Call) -> None:
        if not self.is_loaded:
            await self.update(call)

    async def look(self, call: Call) -> Moment:
        """As of the call's last look at the journal."""
        journal = await call.journal()
        if not self.is_loaded or self.store.is_busy or not self.tracker.has_seen(journal):
            await self.update(call)
        self.used, tracker, servers = time.monotonic(), self.tracker, servers_of(call)
        now, cursor, kinds = tracker.now, tracker.cursor, servers.kinds(call)
        if self._graph is None or self._graph.kinds is not kinds:
            self._graph = Graph(tracker, kinds)
            self._ignored_version += 1
        graph = self._graph
        async with self._ignored_lock:
            await self._take_ignored_changes(call)
        environment = await servers.environment(call), self._ignored_version
        return Moment(call, now, environment, graph, tracker.journal, cursor)

    def cache(self, environment: Hashable) -> Cache:
        return self._caches.get(environment) or self._caches.put(environment, Cache())

    def release(self) -> None:
        self.store.rest()
        if self.is_loaded:
            self.tracker.release()

    async def close(self) -> None:
        for task in self._updates:
            task.cancel()
        await asyncio.gather(*self._updates, self.replica.close(), return_exceptions=True)
        self.release()

    async def _update(
        self,
        call: Call,
        work: Callable[[], Awaitable[T]] | None,
        rescan: bool,
        given_up: asyncio.Event,
    ) -> T | None:
        async with self.store.transaction() as stored:
            if stored:
                self._load(stored)
            tracker = self.tracker
            self.log.observe(await tracker.refresh(call, servers_of(call).kinds(call), rescan))
            if stored or len(tracker.now.differences) > _MAX_DIFFERENCES:
                tracker.rebase()
                self._caches.clear()
            self.authorship.given_up = given_up
            result = await work() if work else None
            await self._prune(call.config.limits.max_history_bytes)
            return result

    def _load(self, stored: Stored) -> None:
        if self.is_loaded:
            self.tracker.release()
        self.log = Log(self.store, stored, self.log.entries if self.is_loaded else ())
        self.tracker = Tracker(self.store, stored)
        stored.rows.clear()  # Or a failure's traceback would keep them.
        self.commits = Commits(self.tracker, self._states)
        self.authorship = Authorship(self.log, self.tracker, self.commits, self._states)
        self._graph, self.told = None, {}
        self.loads += 1

    async def _prune(self, limit: int) -> None:
        blobs, (when, position, left) = self.tracker.blobs, self._pruned
        is_filling = blobs.stored_bytes > max(limit * 3 // 4, left + limit // 20)
        is_filling |= self.log.position > position + _PRUNE_ENTRIES
        if is_filling or not when or time.monotonic() - when > _PRUNE_SECONDS:
            self.log.prune()
            # Most of what these hold is about versions that nobody will ask for again.
            self.matches.drop_unused()
            if self._graph:
                self._graph.differences.drop_unused()
            present = {id for _, id in self.tracker.now.items()}
            await blobs.prune(present, self.log.ids(), limit * 3 // 4)
            self._pruned = time.monotonic(), self.log.position, blobs.stored_bytes

    async def _take_ignored_changes(self, call: Call) -> None:
        """What git ignores belongs to the environment, as far as other files can see it."""
        tracker, graph = self.tracker, self._graph
        assert graph is not None
        changes, tracker.ignored_changes = tracker.ignored_changes, set()
        if changes == set():
            return
        graph.note_ignored(tracker.ignored if changes is None else changes)
        is_seen = True
        try:
            if changes is not None:
                files = (await graph.impact_of_writing(call, changes)).files()
                is_seen = any(map(tracker.now.get, files))
        finally:
            self._ignored_version += is_seen
