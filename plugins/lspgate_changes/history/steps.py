"""Dividing what one tool call changed into the caller's steps and git's.

It follows what git has recorded: the reflog, the stash and a merge under way. The text of the
command is never read.
"""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from typing import Literal

from lspgate.api import Call, PathChange, Snapshot
from lspgate_changes.diff import distance, merge
from lspgate_changes.history.conflicts import has_conflict, sides_taken
from lspgate_changes.tree.blobs import Blobs, has_content
from lspgate_changes.tree.git import Repository
from lspgate_changes.tree.git_state import GitState, is_from_another_worktree, moves

_MAX_STASHES = 4


@dataclass
class Step:
    is_callers: bool
    rows: dict[str, PathChange] = field(default_factory=dict)


@dataclass(frozen=True)
class _Event:
    """What git did to the files, or the content that the caller is known to have made."""

    rows: Sequence[PathChange]
    is_callers: bool = False
    evidence: Literal["certain", "likely", "possible"] = "likely"
    """That git wrote these files. What is only possible counts if it fits exactly."""


class Steps:
    """Leads from the ids before a call to those after it."""

    def __init__(
        self, call: Call, blobs: Blobs, before: Snapshot, after: Snapshot, failed: bool
    ) -> None:
        self._failed = failed
        self._call = call
        self._blobs = blobs
        self._before = before
        self._after = after
        self._ids: dict[str, str | None] = {}
        self._changed = before.differing(after)
        self._steps: list[Step] = []
        self._committed: set[str] = set()

    async def follow(
        self, repository: Repository, old: GitState, new: GitState, began: float
    ) -> None:
        events = await self._events(repository, old, new, began)
        # What the caller commits or stashes is its change, even if it is not left on the disk.
        self._committed |= {row.new_path for e in events if e.is_callers for row in e.rows}
        self._changed |= self._committed
        known = [{row.new_path: row.new_id for row in e.rows if e.is_callers} for e in events]
        for number, event in enumerate(events):
            goals = {path: id for ids in reversed(known[number + 1 :]) for path, id in ids.items()}
            for row in event.rows:
                if event.is_callers:
                    self._take(True, row.new_path, row.new_id)
                elif row.new_path in self._changed:
                    goal = goals.get(row.new_path, self._after.get(row.new_path))
                    self._take(False, row.new_path, await self._outcome(row, goal, event))
        conflicted = await self._conflicted(self._after, self._changed)
        conflicted -= await self._conflicted(self._before, conflicted)
        for path in conflicted and conflicted & await repository.unmerged(self._call):
            self._take(False, path, self._after.get(path))

    async def resolve_conflicts(self, paths: Sequence[str]) -> None:
        """What a resolution takes over from either side is git's."""
        for path in await self._conflicted(self._before.with_ids(self._ids), paths):
            old, new = self._id(path), self._after.get(path)
            texts = await self._blobs.at_hand([old, new])
            if old in texts and new in texts:
                self._take(False, path, self._blobs.put(sides_taken(texts[old], texts[new])))

    def finish(self) -> list[Step]:
        """The steps in order. Whatever nothing else explains is the caller's."""
        for path in sorted(self._changed):
            self._take(True, path, self._after.get(path))
        return [step for step in self._steps if step.rows]

    def is_loose(self, row: PathChange) -> bool:
        """Whether it leaves a file that the caller has neither committed nor stashed."""
        return row.new_id is not None and row.new_path not in self._committed

    async def _conflicted(self, snapshot: Snapshot, paths: Collection[str]) -> set[str]:
        texts = await self._blobs.at_hand(map(snapshot.get, paths))
        return {path for path in paths if has_conflict(texts.get(snapshot.get(path) or ""))}

    async def _events(
        self, repository: Repository, old: GitState, new: GitState, began: float
    ) -> list[_Event]:
        call, events = self._call, []
        for stash in reversed([stash for stash in new["stashes"] if stash not in old["stashes"]]):
            if not await is_from_another_worktree(call, repository, stash):
                rows = await self._stashed(repository, stash)
                events += [_Event(rows, is_callers=True), _Event(_undoing(rows))]
        for move in await moves(call, repository, old, new, began):
            if move.ends_merge and move.old and not old["merging"]:
                events.append(await self._merging(repository, move.old, f"{move.new}^2"))
            if move.old != move.new:
                rows = await repository.changes(call, move.old, move.new)
                events.append(
                    _Event(rows, move.is_authored, "certain" if move.wrote_files else "likely")
                )
        head, merging, merged = new["head"], new["merging"], new["merged"]
        if head is None:
            return events
        is_under_way = any(new[key] not in (None, old[key]) for key in ("merging", "replaying"))
        if is_under_way and merged and merged != old["merged"]:
            events.append(_Event(await repository.changes(call, head, merged)))
        elif merging and merging != old["merging"]:
            events.append(await self._merging(repository, head, merging))
        elif old["merging"] and not merging and old["head"] == head:
            aborted = await repository.changes(call, old["merging"], head)
            events.append(_Event(aborted, evidence="possible"))
        if old["stashes"] and self._changed:
            events += await self._unstashing(repository, old, new)
        return events

    async def _unstashing(
        self, repository: Repository, old: GitState, new: GitState
    ) -> list[_Event]:
        popped = [stash for stash in old["stashes"] if stash not in new["stashes"]]
        events = [_Event(await self._stashed(repository, s)) for s in popped[:_MAX_STASHES]]
        # Applying a stash leaves one trace: the tree that its merge gave, renames followed.
        # Where git refuses that merge, the command fails, and the untracked files are back anyway.
        # A merge that is under way has left such a tree too, until a stash's replaces it.
        is_replaced = new["merging"] == old["merging"] and new["merged"] != old["merged"]
        tree = new["merged"] if is_replaced or not new["merging"] else None
        merged = await repository.changes(self._call, new["head"], tree) if tree else []
        paths = {row.new_path for row in merged}
        kept = [stash for stash in old["stashes"] if stash not in popped and (tree or self._failed)]
        is_applied = bool(popped)
        for stash in kept[:_MAX_STASHES]:
            rows = await self._stashed(repository, stash)
            shown = (r for r in rows if has_content(r.new_id) and r.new_path in self._changed)
            if any(row.old_id is None or row.new_path in paths for row in shown):
                events.append(_Event(rows, evidence="possible"))
            # Only that tree shows what became of a file that has moved since.
            is_moved = any(row.old_id and not self._id(row.old_path) for row in rows)
            is_applied |= is_moved and tree != old["merged"]
        return [*events, _Event(merged, evidence="possible")] if is_applied else events

    async def _merging(self, repository: Repository, head: str, other: str) -> _Event:
        base = await repository.ask(self._call, "merge-base", head, other)
        return _Event(
            await repository.changes(self._call, base.decode().strip() if base else None, other)
        )

    async def _stashed(self, repository: Repository, stash: str) -> list[PathChange]:
        """Its third parent holds the untracked files, if it has any."""
        tracked = await repository.changes(self._call, f"{stash}^", stash)
        return [*tracked, *await repository.changes(self._call, None, f"{stash}^3")]

    async def _outcome(self, row: PathChange, goal: str | None, event: _Event) -> str | None:
        """What git left of a file: its own version, a merge, or the file as it was.

        The one that is nearest to the next known content is taken.
        """
        path, present = row.new_path, self._id(row.new_path)
        if goal in (row.new_id, present):
            return goal
        if event.evidence == "certain" and present == row.old_id:
            return row.new_id
        ids = (row.old_id, present, row.new_id, goal)
        contents = await self._blobs.read(self._call, ((path, id) for id in ids))
        base, ours, theirs, wanted = (contents.get(id or "", b"").splitlines() for id in ids)
        merged = merge(base, ours, theirs)
        if goal in contents and wanted in (theirs, merged):
            return goal  # Line ends may differ.
        if event.evidence == "possible":
            return present
        best = min(
            theirs, merged, ours, key=lambda lines: distance(*map(_unspaced, (lines, wanted)))
        )
        if best is merged:
            return self._blobs.put(b"".join(line + b"\n" for line in merged))
        return row.new_id if best is theirs else present

    def _id(self, path: str) -> str | None:
        return self._ids.get(path, self._before.get(path))

    def _take(self, is_callers: bool, path: str, id: str | None) -> None:
        if id == self._id(path):
            return
        if not self._steps or self._steps[-1].is_callers != is_callers:
            self._steps.append(Step(is_callers))
        rows = self._steps[-1].rows
        old = rows.pop(path).old_id if path in rows else self._id(path)
        rows |= {path: PathChange(path, old, path, id)} if old != id else {}
        self._ids[path] = id


def _unspaced(lines: Sequence[bytes]) -> list[bytes]:
    """A formatter may have run after git."""
    return [b"".join(line.split()) for line in lines]


def _undoing(rows: Sequence[PathChange]) -> list[PathChange]:
    return [PathChange(r.new_path, r.new_id, r.old_path, r.old_id) for r in rows]
