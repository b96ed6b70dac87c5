"""What git knows of a folder. It is only ever read."""

import os
from dataclasses import dataclass
from weakref import WeakKeyDictionary

from lspgate.api import Call, Change, Failure, Journal

_READ_ONLY = {"GIT_OPTIONAL_LOCKS": "0"}


async def git(call: Call, folder: str, *arguments: str, stdin: bytes = b"") -> bytes | None:
    """The output, or None where git is missing, the folder is no repository, or git objects."""
    try:
        argv = ["git", "-c", "core.fsmonitor=false", *arguments]
        done = await call.place.run(argv, folder, _READ_ONLY, stdin=stdin)
    except Failure as failure:
        if failure.reason != "server-error":
            raise
        return None
    return done.stdout if done.code == 0 else None


def fields(output: bytes) -> list[str]:
    """The entries of a listing made with `-z`."""
    return [os.fsdecode(field) for field in output.split(b"\0")[:-1]]


async def changed_files(call: Call) -> list[str] | None:
    """The workspace's files that differ from HEAD or are untracked. None outside git."""
    root = call.place.root
    prefix = await git(call, root, "rev-parse", "--show-prefix")
    status = await git(call, root, "status", "--porcelain", "-z", "-uall", "--no-renames", ".")
    if prefix is None or status is None:
        return None
    start = len("XY ") + len(os.fsdecode(prefix).rstrip("\n"))
    return sorted({call.place.rules.join(root, entry[start:]) for entry in fields(status)})


@dataclass
class _Listing:
    cursor: int
    files: list[str]


class Listings:
    """Each tree's files without those that git ignores, listed anew only when that may differ."""

    def __init__(self) -> None:
        self._known: WeakKeyDictionary[Journal, _Listing] = WeakKeyDictionary()

    async def files(self, call: Call, folder: str) -> list[str]:
        rules = call.place.rules
        journal = await call.journal(call.place.boundary(folder) or folder)
        files = (await self._listing(call, journal)).files
        if folder == journal.root:
            return files
        inside = [path for path in files if rules.contains(folder, path)]
        # Whoever names an ignored folder, or another repository, means it.
        return inside or sorted(path for path in journal.files if rules.contains(folder, path))

    async def _listing(self, call: Call, journal: Journal) -> _Listing:
        known, cursor = self._known.get(journal), journal.cursor
        changes = journal.since(known.cursor) if known else None
        if known and changes is not None and not any(map(_reshapes, changes.items())):
            known.cursor = cursor
            return known
        output = await git(call, journal.root, "ls-files", "-z", "-co", "--exclude-standard")
        files = set(journal.files)
        if output:
            files &= {call.place.rules.join(journal.root, name) for name in fields(output)}
        self._known[journal] = _Listing(cursor, sorted(files))
        return self._known[journal]


def _reshapes(change: tuple[str, Change]) -> bool:
    return change[1] is not Change.CHANGED or change[0].endswith(".gitignore")
