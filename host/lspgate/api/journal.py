"""What changed in a tree, and since when. Places write it; anyone reads it."""

from collections import OrderedDict
from collections.abc import Iterable
from enum import IntEnum
from itertools import takewhile
from typing import Any, Generic, TypeVar, cast
from weakref import WeakKeyDictionary

from lspgate.api.results import Failure
from lspgate.tree.listing import Difference
from lspgate.tree.zones import MAX_FILES
from lspgate.tree.zones import PACKAGE_FOLDERS as PACKAGE_FOLDERS
from lspgate.tree.zones import UNTRACKED_FOLDERS as UNTRACKED_FOLDERS
from lspgate.tree.zones import is_package as is_package

V = TypeVar("V")

_HISTORY = 50_000


def too_many_files(root: str) -> Failure:
    return Failure(
        "unavailable", f"{root} holds more than {MAX_FILES:,} files. Name the project's own folder."
    )


class Change(IntEnum):
    """The values are LSP's `FileChangeType`."""

    CREATED = 1
    CHANGED = 2
    DELETED = 3


class Journal:
    """The files of a tree and a numbered history of their changes. A number is a cursor."""

    def __init__(self, root: str, files: Iterable[str] = ()) -> None:
        self.root = root
        self.files = set(files)
        self.cursor = 0
        self.packages_cursor = 0
        """The cursor at which a package was last installed or removed."""
        self.packages: dict[str, bool] = {}
        """The entries of its package folders, and whether each is a link. Some may be gone."""
        self.links: set[str] = set()
        """The symbolic links among its sources. One that leads to a file is in `files` too."""
        self.links_cursor = 0
        """The cursor at which a link last came, went or was replaced."""
        self.libraries: set[str] = set()
        """The virtualenvs and package folders seen in a host tree. Some may be gone."""
        self.subscribers: set[object] = set()
        """Whoever needs the history to go on. A place may drop a journal that has none."""
        self._derived: WeakKeyDictionary[object, Any] = WeakKeyDictionary()
        self._history: OrderedDict[str | int, tuple[int, str, Change]] = OrderedDict()
        self._oldest = 0
        """The first cursor that can be answered."""

    def record(self, path: str, *, exists: bool = True) -> None:
        known = path in self.files
        if exists:
            self.files.add(path)
            self._append(path, Change.CHANGED if known else Change.CREATED)
        elif known:
            self.files.remove(path)
            self._append(path, Change.DELETED)

    def record_packages(self) -> None:
        self.cursor += 1
        self.packages_cursor = self.cursor

    def record_link(self, path: str, *, exists: bool = True) -> None:
        (self.links.add if exists else self.links.discard)(path)
        self.cursor += 1
        self.links_cursor = self.cursor

    def record_difference(self, found: Difference) -> None:
        self.packages |= found.packages
        self.libraries.update(found.libraries)
        if found.is_first:
            self.files, self.links = set(found.files), set(found.links)
            return
        for path, exists in found.files.items():
            self.record(path, exists=exists)
        for path, exists in found.links.items():
            self.record_link(path, exists=exists)
        if found.has_other_packages:
            self.record_packages()

    def forget(self, files: Iterable[str]) -> None:
        """Changes were missed, so no earlier cursor can be answered."""
        self.files = set(files)
        self.record_packages()
        self._history.clear()
        self._oldest = self.cursor

    def since(self, cursor: int, *, fleeting: bool = False) -> dict[str, Change] | None:
        """The net change of each file after `cursor`, or None when that is no longer known.

        With `fleeting`, a file that came and went counts as deleted, and one that went and came
        as created.
        """
        if cursor < self._oldest:
            return None
        # Read backwards, so that each file ends up with the first thing that happened to it.
        span = [*takewhile(lambda entry: entry[0] > cursor, reversed(self._history.values()))]
        first = {path: change for _, path, change in span}
        if fleeting:
            first |= {path: change for _, path, change in span if change is Change.CREATED}
        changes: dict[str, Change] = {}
        for path, change in first.items():
            if path in self.files:
                changes[path] = Change.CREATED if change is Change.CREATED else Change.CHANGED
            elif fleeting or change is not Change.CREATED:
                changes[path] = Change.DELETED
        return changes

    def _append(self, path: str, change: Change) -> None:
        self.cursor += 1
        # Of a file's edits only the last matters, so saving it again and again takes no room.
        key = path if change is Change.CHANGED else self.cursor
        self._history.pop(key, None)
        self._history[key] = self.cursor, path, change
        if len(self._history) > _HISTORY:
            self._oldest = self._history.popitem(last=False)[1][0]


class PerJournal(Generic[V]):
    """A value for each journal, which goes when the journal or this table does.

    The journal holds it. With journals as weak keys, a value that knows its place would keep
    every journal of a lost connection for ever.
    """

    def get(self, journal: Journal) -> V | None:
        return journal._derived.get(self)

    def put(self, journal: Journal, value: V) -> V:
        journal._derived[self] = value
        return value

    def setdefault(self, journal: Journal, value: V) -> V:
        return cast(V, journal._derived.setdefault(self, value))
