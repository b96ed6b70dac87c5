"""Which files and which lines moved between two snapshots. Only content can tell."""

import asyncio
from collections import Counter
from collections.abc import Sequence
from functools import cached_property

from lspgate.api import Call, PathChange, Snapshot, SourceFile
from lspgate_changes.blame.matching import WORD, unformatted
from lspgate_changes.tree.blobs import Blobs
from lspgate_changes.tree.reading import name_of

_LIKENESS = 0.5
_COMMON = 20
"""A line that so many files lost says nothing of where a file came from."""
_AT_ONCE = 200


Lines = dict[str, Counter[str]]
"""By file, its unformatted lines."""


class MovedLines:
    """The lines that each file lost and gained. What moves with a whole file is neither."""

    def __init__(self, lost: Lines, gained: Lines, origins: dict[str, str]) -> None:
        self.lost, self.gained, self._origins = lost, gained, origins
        self.lost_by, self.gained_by = _files_by_line(lost), _files_by_line(gained)

    def is_renamed(self, word: str) -> bool:
        """Whether it stands on several of the gained lines, or in the new name of a moved file."""
        return self._words[word] > 1 or word in self._path_words

    @cached_property
    def _path_words(self) -> set[str]:
        return {word for path in self._origins for word in WORD.findall(path)}

    @cached_property
    def _words(self) -> Counter[str]:
        lines = (line for own in self.gained.values() for line in own.elements())
        return Counter(word for line in lines for word in set(WORD.findall(line)))


class Moves:
    def __init__(self, call: Call, blobs: Blobs, old: Snapshot, new: Snapshot) -> None:
        self.rows = old.changes_to(new)
        self._call, self._blobs, self._old, self._new = call, blobs, old, new
        self._lines: MovedLines | None = None
        self._origins = _unchanged_moves(self.rows)
        self._deleted = {row.old_path for row in self.rows if not row.new_id}
        self._deleted -= set(self._origins.values())

    async def origin(self, path: str) -> str | None:
        """Where a file of the new snapshot lay in the old one. None if it is new."""
        if self._old.get(path):
            return path
        if path not in self._origins and self._deleted:
            await self.lines()
        return self._origins.get(path)

    async def destinations(self, paths: Sequence[str]) -> list[str]:
        """The files to which these files, or lines of them, have gone."""
        lines = await self.lines()
        moved = {origin: path for path, origin in self._origins.items()}
        found = [moved[path] for path in paths if path in moved]
        lost = (line for path in paths for line in lines.lost.get(path, ()))
        return [*found, *(path for line in lost for path in lines.gained_by.get(line, ()))]

    async def lines(self) -> MovedLines:
        if self._lines is None:
            unchanged = {*self._origins, *self._origins.values()}
            paths = [row.new_path for row in self.rows if row.new_path not in unchanged]
            lost: Lines = {}
            gained: Lines = {}
            for start in range(0, len(paths), _AT_ONCE):
                some = paths[start : start + _AT_ONCE]
                old = await self._blobs.files(self._call, self._old, some)
                new = await self._blobs.files(self._call, self._new, some)
                for path in some:
                    before, after = _counted(old.get(path)), _counted(new.get(path))
                    lost[path], gained[path] = before - after, after - before
                await asyncio.sleep(0)
            created = {path: own for path, own in gained.items() if not self._old.get(path)}
            deleted = {path: lost[path] for path in sorted(self._deleted & lost.keys())}
            for path, origin in _similar_moves(deleted, created).items():
                self._origins[path] = origin
                lost[origin], gained[path] = (
                    lost[origin] - gained[path],
                    gained[path] - lost[origin],
                )
            self._lines = MovedLines(lost, gained, self._origins)
        return self._lines


def _counted(file: SourceFile | None) -> Counter[str]:
    return Counter(filter(None, map(unformatted, file.lines if file else ())))


def _files_by_line(files: Lines) -> dict[str, list[str]]:
    files_by_line: dict[str, list[str]] = {}
    for path, lines in files.items():
        for line in lines:
            files_by_line.setdefault(line, []).append(path)
    return files_by_line


def _similar_moves(deleted: Lines, created: Lines) -> dict[str, str]:
    """The likest pairs first."""
    files_by_line, pairs = _files_by_line(deleted), []
    for path, lines in created.items():
        rare = (
            files_by_line[line]
            for line in lines
            if len(files_by_line.get(line, ())) in range(1, _COMMON)
        )
        for origin, _ in Counter(origin for files in rare for origin in files).most_common(3):
            shared = (lines & deleted[origin]).total()
            likeness = 2 * shared / (lines.total() + deleted[origin].total())
            pairs.append((likeness, name_of(path) == name_of(origin), path, origin))
    origins: dict[str, str] = {}
    taken = set()
    for likeness, _, path, origin in sorted(pairs, reverse=True):
        if likeness >= _LIKENESS and path not in origins and origin not in taken:
            origins[path] = origin
            taken.add(origin)
    return origins


def _unchanged_moves(rows: Sequence[PathChange]) -> dict[str, str]:
    """Among equal files, one that keeps its name is the likelier."""
    origins: dict[str, str] = {}
    for key in (name_of, lambda _: ""):
        taken, gone = set(origins.values()), dict[tuple[str, str], list[str]]()
        for path, old_id, _, new_id in rows:
            if old_id and not new_id and path not in taken:
                gone.setdefault((old_id, key(path)), []).append(path)
        for path, old_id, _, new_id in reversed(rows):
            if new_id and not old_id and path not in origins and gone.get((new_id, key(path))):
                origins[path] = gone[new_id, key(path)].pop()
    return origins
