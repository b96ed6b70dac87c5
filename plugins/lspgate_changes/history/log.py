"""One workspace's changes in order, with the tool calls that are open and the authors.

A change is logged when it is first seen, with the calls that may have made it. It gets its
authors when one of those calls ends.
"""

import time
from collections.abc import Callable, Collection, Sequence
from dataclasses import asdict, dataclass, field
from itertools import groupby
from typing import Any, NamedTuple

from lspgate.api import ChangeSet, PathChange, Snapshot
from lspgate_changes.store import Store, Stored

_OVERLAP_SECONDS = 1800
_KEPT_SECONDS = 7 * 24 * 3600
_MAX_ENTRIES = 10_000
_MAX_IDLE_ENTRIES = 1_000


@dataclass
class Entry:
    seq: int
    changes: ChangeSet
    claims: list[str] = field(default_factory=list)
    """The open tool calls that may have made it."""
    untold: list[str] = field(default_factory=list)
    """The authors that have yet to hear what it broke."""
    sure: bool = True
    """False where a hook is missing, so that it may be a person's."""
    restores: str | None = None
    """A commit to which it returns files. The errors of that commit are not its own."""
    answered: bool = False
    """It ends an edit by lspgate itself, whose answer told what that broke and fixed."""


@dataclass
class ToolCall:
    """A tool call between its two hooks."""

    key: str
    author: str
    paths: list[str] | None
    """What an edit tool names. None for a tool that may change anything."""
    opened: float
    git: dict[str, Any] = field(default_factory=dict)
    """The state of each repository when it began."""
    is_last: bool = True
    """Its author has begun no other call since."""
    is_passed: bool = False
    """Its author has finished a later call, so this one was declined or runs unattended."""


@dataclass
class Author:
    """A conversation, or a subagent of one."""

    key: str
    start: int
    """The log's position at its first hook."""
    seen: int
    """And at its latest."""
    parent: str | None = None
    has_ended: bool = False
    has_stopped: bool = False
    """A stop of its conversation has judged all that it did."""
    used: float = 0
    inherited: list[tuple[str, int, str, str]] = field(default_factory=list)
    """The file, line, code and message of each error that was on record before its start."""

    @property
    def conversation(self) -> str:
        return self.parent or self.key


class Run(NamedTuple):
    """One author's successive changes."""

    before: Snapshot
    after: Snapshot
    is_sure: bool = True
    restores: str | None = None
    position: int = 0
    """That of its first entry."""


class Log:
    """It changes only inside the store's transaction."""

    def __init__(self, store: Store, stored: Stored, known: Sequence[Entry] = ()) -> None:
        """The `known` entries serve again where they are right. A full disk loads it many times."""
        self._store = store
        old = {entry.seq: entry for entry in known}
        entries = (_decode(body) for _, body in stored.records("entry"))
        kept = (old[entry.seq] if old.get(entry.seq) == entry else entry for entry in entries)
        self.entries = sorted(kept, key=lambda entry: entry.seq)
        self.calls = {key: ToolCall(**body) for key, body in stored.records("call")}
        self.authors = {key: Author(**body) for key, body in stored.records("author")}
        self.position: int = dict(stored.records("log")).get("position", 0)
        self.forgotten: dict[str, float] = dict(stored.records("forgotten"))
        """The authors whose changes were pruned before a stop had judged them."""

    def save(self, record: Entry | ToolCall | Author) -> None:
        if isinstance(record, Entry):
            body = {**vars(record), "changes": vars(record.changes)}
            self._store.put("entry", str(record.seq), body)
        elif isinstance(record, ToolCall):
            self.calls[record.key] = record
            self._store.put("call", record.key, asdict(record))
        else:
            self.authors[record.key] = record
            self._store.put("author", record.key, asdict(record))

    def append(self, rows: Sequence[PathChange], authors: Sequence[str] = (), **facts: Any) -> None:
        if rows and self.authors:
            self.position += 1
            self._store.put("log", "position", self.position)
            changes = ChangeSet(list(rows), list(authors))  # As it is when loaded.
            entry = Entry(self.position, changes, untold=list(authors), **facts)
            self.entries.append(entry)
            self.save(entry)

    def observe(self, rows: Sequence[PathChange]) -> None:
        """Log what was just seen, apart by who may have made it."""
        limit = time.time() - _OVERLAP_SECONDS
        groups: dict[tuple[str, ...], list[PathChange]] = {}
        for row in rows:
            able = [c for c in self.calls.values() if c.paths is None or row.new_path in c.paths]
            running = [call for call in able if not call.is_passed and call.opened > limit]
            groups.setdefault(tuple(call.key for call in running or able), []).append(row)
        for claims, group in groups.items():
            self.append(group, claims=list(claims))

    def open(self, call: ToolCall) -> None:
        for earlier in self.calls.values():
            if earlier.author == call.author and earlier.is_last:
                earlier.is_last = False
                self.save(earlier)
        if call.key in self.calls:  # Some agents give no id, and a repeated call then has the same.
            self.close(self.calls[call.key], reported=False)
        self.save(call)

    def close(self, call: ToolCall, *, reported: bool = True, wrote: bool = True) -> list[Entry]:
        """End a call. Returns the entries that thereby got their authors."""
        decided, later_paths = [], set[str]()
        for entry in [entry for entry in reversed(self.entries) if call.key in entry.claims]:
            entry.claims.remove(call.key)
            rivals = [self.calls[key] for key in entry.claims]
            paths, authors = set(entry.changes.paths), {call.author}
            if call.paths is None:
                # An edit tool that has not reported back may still be waiting for approval.
                authors |= {rival.author for rival in rivals if rival.paths is None}
                is_own = wrote
            elif reported:
                # It writes once, so of several changes to its file the last is its own.
                is_contested = bool(rivals or entry.changes.authors)
                is_own = wrote and not (is_contested and paths <= later_paths)
            else:
                # It may have been declined, but only a known author rules it out.
                is_own = not (entry.changes.authors and entry.sure)
                entry.sure &= not (is_own and any(rival.author != call.author for rival in rivals))
            later_paths |= paths
            if is_own:
                entry.untold += sorted(authors.difference(entry.changes.authors))
                entry.changes = ChangeSet(
                    entry.changes.rows, sorted({*entry.changes.authors, *authors})
                )
                entry.claims = [rival.key for rival in rivals if rival.paths is not None]
                entry.sure &= reported or call.is_last
                decided.append(entry)
            self.save(entry)
        del self.calls[call.key]
        self._store.put("call", call.key, None)
        for earlier in self.calls.values():
            if reported and earlier.author == call.author and earlier.opened <= call.opened:
                earlier.is_passed = True
                self.save(earlier)
        return decided[::-1]

    def since(self, position: int) -> list[Entry]:
        return self.entries[max(len(self.entries) - (self.position - position), 0) :]

    def snapshot(self, now: Snapshot, position: int) -> Snapshot:
        return now.before(row for entry in self.since(position) for row in entry.changes.rows)

    def runs(
        self, now: Snapshot, authors: Collection[str], chosen: Callable[[Entry], bool]
    ) -> list[Run]:
        """The chosen entries, oldest first. Those with nothing between them are joined."""

        def kind(entry: Entry) -> tuple[bool, str | None] | None:
            is_sure = entry.sure and all(author in authors for author in entry.changes.authors)
            return (is_sure, entry.restores) if chosen(entry) else None

        first = next((entry.seq for entry in self.entries if chosen(entry)), self.position + 1)
        runs: list[Run] = []
        for facts, group in groupby(reversed(self.since(first - 1)), kind):
            entries = [*group][::-1]
            rows = [row for entry in entries for row in entry.changes.rows]
            after, now = now, now.before(rows)
            if facts and runs and runs[-1].before == after and runs[-1][2:4] == facts:
                after = runs.pop().after
            if facts and now != after:
                runs.append(Run(now, after, *facts, entries[0].seq))
        return runs[::-1]

    def members(self, key: str) -> list[Author]:
        """An author, and its subagents that have ended."""
        return [
            a for a in self.authors.values() if a.key == key or (a.parent == key and a.has_ended)
        ]

    def untold(self, authors: set[str]) -> list[int]:
        """The positions of the entries that one of these has yet to hear of."""
        return [e.seq for e in self.entries if e.untold and not authors.isdisjoint(e.untold)]

    def mark_answered(self) -> None:
        for entry in self.entries[-1:]:
            entry.answered = True
            self.save(entry)

    def mark_told(self, positions: Collection[int], authors: Collection[str]) -> None:
        for entry in self.since(min(positions) - 1):
            if entry.seq in positions:
                entry.untold = [author for author in entry.untold if author not in authors]
                self.save(entry)

    def prune(self) -> None:
        """Forget authors that are long gone, and the entries that nobody needs."""
        week, lately = time.time() - _KEPT_SECONDS, self.position - _MAX_IDLE_ENTRIES
        # A conversation answers for its subagents, so they stay for as long as it does.
        at_work = {
            a.conversation for a in self.authors.values() if a.used >= week and a.seen >= lately
        }
        for author in list(self.authors.values()):
            if author.conversation in at_work and author.start >= self.position - _MAX_ENTRIES:
                continue
            calls = [call for call in self.calls.values() if call.author == author.key]
            for call in calls:
                self.close(call, reported=False)
            own = (entry for entry in self.entries if author.key in entry.changes.authors)
            if any(author.key in entry.untold or not author.has_stopped for entry in own):
                self.mark_forgotten(author.conversation, True)
            del self.authors[author.key]
            self._store.put("author", author.key, None)
        start = min((author.start for author in self.authors.values()), default=self.position)
        for entry in self.entries:
            if entry.seq <= start:
                self._store.put("entry", str(entry.seq), None)
        self.entries = self.since(start)

    def mark_forgotten(self, key: str, is_forgotten: bool) -> None:
        self.forgotten.pop(key, None)
        self.forgotten |= {key: time.time()} if is_forgotten else {}
        self._store.put("forgotten", key, self.forgotten.get(key))

    def ids(self) -> Collection[str | None]:
        return {
            id for e in self.entries for row in e.changes.rows for id in (row.old_id, row.new_id)
        }


def _decode(body: dict[str, Any]) -> Entry:
    rows = [PathChange(*row) for row in body["changes"]["rows"]]
    return Entry(**{**body, "changes": ChangeSet(rows, body["changes"]["authors"])})
