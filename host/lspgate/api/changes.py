"""A workspace's files at one moment, what differs between two moments, and what that broke."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal, NamedTuple

from lspgate.api.results import Diagnostic
from lspgate.api.verdicts import CheckerResult, Verdict

LINK = "link:"
"""Begins the id of a symbolic link. Its target follows."""
UNREAD = "unread:"
"""Begins the id of a file that is too large, or cannot be read. Any other id is a git blob's."""

Unsaved = Mapping[str, bytes | None]
"""Bytes that admitted paths would hold. None deletes a file."""


class PathChange(NamedTuple):
    """One file that is created (no old id), changed, deleted (no new id) or moved."""

    old_path: str
    old_id: str | None
    new_path: str
    new_id: str | None


@dataclass(frozen=True)
class ChangeSet:
    """Changes made in one step. With no author they are a person's or git's."""

    rows: Sequence[PathChange] = ()
    authors: Sequence[str] = ()

    @property
    def paths(self) -> list[str]:
        return list(dict.fromkeys(p for row in self.rows for p in (row.new_path, row.old_path)))


@dataclass(frozen=True, eq=False)
class Snapshot:
    """The id of each file, by its path as shown.

    Snapshots of one `base` are derived and compared at the cost of their differences alone.
    """

    base: Mapping[str, str]
    differences: Mapping[str, str | None] = field(default_factory=dict)

    def get(self, path: str) -> str | None:
        return self.differences.get(path, self.base.get(path))

    def items(self) -> Iterator[tuple[str, str]]:
        return ((path, id) for path, id in {**self.base, **self.differences}.items() if id)

    def with_ids(self, ids: Mapping[str, str | None]) -> "Snapshot":
        """The snapshot in which these paths have these ids. None makes one absent."""
        merged = {**self.differences, **ids}
        for path, id in ids.items():
            if id == self.base.get(path):
                del merged[path]
        return Snapshot(self.base, merged) if ids else self

    def before(self, rows: Iterable[PathChange]) -> "Snapshot":
        """The snapshot that these rows, oldest first, turned into this one."""
        ids: dict[str, str | None] = {}
        for row in rows:
            ids.setdefault(row.old_path, row.old_id)
            ids.setdefault(row.new_path, None)
        return self.with_ids(ids)

    def differing(self, other: "Snapshot") -> set[str]:
        if self.base is not other.base:
            return {path for path, _ in set(self.items()) ^ set(other.items())}
        return {path for path, _ in self._items ^ other._items}

    def changes_to(self, other: "Snapshot") -> list[PathChange]:
        """A move is two rows here: only content can tell that it is one."""
        return [PathChange(p, self.get(p), p, other.get(p)) for p in sorted(self.differing(other))]

    def __eq__(self, other: object) -> bool:
        return (
            isinstance(other, Snapshot) and self.base is other.base and self._items == other._items
        )

    def __hash__(self) -> int:
        return hash(self._items)

    @cached_property
    def _items(self) -> frozenset[tuple[str, str | None]]:
        return frozenset(self.differences.items())


@dataclass(frozen=True)
class Finding:
    """A diagnostic, with the file's absolute path and the part of the verdict that holds it."""

    path: str
    diagnostic: Diagnostic
    part: CheckerResult
    may_be_older: bool = False
    """No verdict for the baseline could be had."""
    shared: bool = False
    """Someone else may have made the change that brought it."""

    @property
    def is_sure(self) -> bool:
        """Only such a finding may block."""
        return not (self.may_be_older or self.shared or self.part.stand_in or self.part.left_out)


@dataclass(frozen=True)
class ChangeReport:
    changes: ChangeSet = field(default_factory=ChangeSet)
    verdicts: Sequence[Verdict] = ()
    """The present verdict of each file that was checked: changed files and those they affect."""
    new: Sequence[Finding] = ()
    """The errors and warnings in `verdicts` that the baseline lacks."""
    owned: Mapping[str, Sequence[Finding]] = field(default_factory=dict)
    """All that may block the author, from any of its changes, for each file where that is known."""
    rest: Literal["pending", "clean", "unchecked"] = "pending"
    """What holds for the files that `owned` leaves out."""
    agent: str | None = None
    """The subagent that is the author, if it is not the conversation itself."""
    fixed: int = 0
    """How many errors went, or would go. Only `what_if` and `judge_own` count them."""
