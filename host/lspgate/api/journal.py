"""What changed in a tree, and since when. Places write it; anyone reads it."""

from collections import deque
from collections.abc import Hashable, Iterable, Mapping
from enum import IntEnum
from itertools import islice

from lspgate.api.results import Failure

MAX_FILES = 500_000
_HISTORY = 50_000

UNTRACKED_FOLDERS = frozenset(
    {".git", ".hg", ".svn", ".jj", "__pycache__", ".cache", ".mypy_cache", ".pytest_cache"}
    | {".ruff_cache", ".hypothesis", ".tox", ".nox", ".gradle", ".npm", ".pnpm-store"}
)
"""Never looked into. Nor is a folder that holds a `CACHEDIR.TAG`, unless it is a virtualenv."""

PACKAGE_FOLDERS = frozenset({"node_modules", "site-packages", "dist-packages"})
"""Only their direct entries are tracked, and only to notice that packages changed."""

ENVIRONMENT_MARKS = frozenset({"pyvenv.cfg", "conda-meta"})
CACHE_MARK = "CACHEDIR.TAG"
_INSTALL_RECORDS = (".package-lock.json", ".modules.yaml", ".yarn-integrity")
_NO_PACKAGES = (
    *("__pycache__", ".bin", ".cache", ".tmp", ".temp", ".vite", ".vue-global-types", ".astro"),
    *(".pnpm", ".bun", ".deno", ".store", ".ignored"),
)
"""How the names of caches and stores begin. Another hidden folder may hold generated code."""


def is_package(name: str, is_folder: bool) -> bool:
    """Tools keep caches among the packages, and those change no verdict."""
    if name.startswith(".") and not is_folder:
        return name in _INSTALL_RECORDS
    return not name.startswith(_NO_PACKAGES)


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
        self._history: deque[tuple[str, Change] | None] = deque(maxlen=_HISTORY)

    def record(self, path: str, *, exists: bool = True) -> None:
        known = path in self.files
        if exists:
            self.files.add(path)
            self._append((path, Change.CHANGED if known else Change.CREATED))
        elif known:
            self.files.remove(path)
            self._append((path, Change.DELETED))

    def record_packages(self) -> None:
        self._append(None)
        self.packages_cursor = self.cursor

    def record_link(self, path: str, *, exists: bool = True) -> None:
        (self.links.add if exists else self.links.discard)(path)
        self._append(None)
        self.links_cursor = self.cursor

    def record_listing(self, old: Mapping[str, Hashable], new: Mapping[str, Hashable]) -> None:
        """Record the difference of two scans, each a signature per file."""
        for path in old.keys() - new.keys():
            self.record(path, exists=False)
        for path, signature in new.items():
            if path not in old or old[path] != signature:
                self.record(path)

    def forget(self, files: Iterable[str]) -> None:
        """Changes were missed, so no earlier cursor can be answered."""
        self.files = set(files)
        self.record_packages()
        self._history.clear()

    def since(self, cursor: int, *, fleeting: bool = False) -> dict[str, Change] | None:
        """The net change of each file after `cursor`, or None when that is no longer known.

        With `fleeting`, a file that came and went counts as deleted, and one that went and came
        as created.
        """
        count = self.cursor - cursor
        if not count:
            return {}
        if count > len(self._history):
            return None
        # Read backwards, so that each file ends up with the first thing that happened to it.
        first = dict(filter(None, islice(reversed(self._history), count)))
        if fleeting:
            span = filter(None, islice(reversed(self._history), count))
            first |= {path: change for path, change in span if change is Change.CREATED}
        changes: dict[str, Change] = {}
        for path, change in first.items():
            if path in self.files:
                changes[path] = Change.CREATED if change is Change.CREATED else Change.CHANGED
            elif fleeting or change is not Change.CREATED:
                changes[path] = Change.DELETED
        return changes

    def _append(self, entry: tuple[str, Change] | None) -> None:
        self._history.append(entry)
        self.cursor += 1
