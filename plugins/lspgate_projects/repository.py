"""What git knows of a folder. It is only ever read."""

import asyncio
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from itertools import compress

from lspgate.api import Call, Change, Failure, Journal
from lspgate.api.git import Answer, git
from lspgate.api.journal import PerJournal
from lspgate_paths import respellings


async def _git(call: Call, folder: str, *arguments: str) -> Answer:
    if (answer := await git(call, *arguments, folder=folder)).code:
        raise Failure("unreadable", answer.complaint)
    return answer


async def _listed(call: Call, folder: str) -> set[str]:
    output = await _git(call, folder, "ls-files", "-z", "-co", "--exclude-standard")
    return {call.place.rules.join(folder, name) for name in output.fields}


async def _changed(call: Call, folder: str) -> set[str]:
    prefix = await _git(call, folder, "rev-parse", "--show-prefix")
    status = await _git(call, folder, "status", "--porcelain", "-z", "-uall", "--no-renames", ".")
    start = len("XY ") + len(prefix.text)
    return {call.place.rules.join(folder, entry[start:]) for entry in status.fields}


async def _with_nested(
    call: Call, journal: Journal, folder: str, ask: Callable[[Call, str], Awaitable[set[str]]]
) -> set[str]:
    """git names a submodule or a clone as one entry. A linked worktree is another workspace."""
    found = await ask(call, folder)
    found.update(respellings(found, journal.files).values())
    others = sorted(found.difference(journal.files))
    marks = await call.place.kinds([call.place.rules.join(each, ".git") for each in others])
    for inner in (each for each in compress(others, marks) if each not in journal.links):
        try:
            own = await _git(call, inner, "rev-parse", "--git-path", "commondir")
        except Failure:
            found |= {path for path in journal.files if call.place.rules.contains(inner, path)}
            continue
        if not (await call.place.kinds([call.place.rules.join(inner, own.text)]))[0]:
            found |= await _with_nested(call, journal, inner, ask)
    return found.intersection(journal.files)


async def changed_files(call: Call) -> list[str]:
    """The workspace's files that differ from HEAD or are untracked."""
    try:
        return sorted(await _with_nested(call, await call.journal(), call.place.root, _changed))
    except Failure as failure:
        if failure.reason != "unreadable":
            raise
        cause = f"git cannot say what has changed here ({failure.message})."
        raise Failure("unreadable", f"{cause} Name a file or a folder, such as `.`") from failure


@dataclass
class _Listing:
    cursor: int
    files: list[str]


class Listings:
    """Each tree's files without those that git ignores, listed anew only when that may differ."""

    def __init__(self) -> None:
        self._known: PerJournal[_Listing] = PerJournal()
        self._locks: PerJournal[asyncio.Lock] = PerJournal()

    async def files(self, call: Call, folder: str) -> list[str]:
        rules = call.place.rules
        journal = await call.journal(call.place.boundary(folder) or folder)
        async with self._locks.setdefault(journal, asyncio.Lock()):  # One run of git serves all.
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
        try:
            files = await _with_nested(call, journal, journal.root, _listed)
        except Failure as failure:
            if failure.reason != "unreadable":
                raise
            files = set()
        return self._known.put(journal, _Listing(cursor, sorted(files or journal.files)))


def _reshapes(change: tuple[str, Change]) -> bool:
    return change[1] is not Change.CHANGED or change[0].endswith(".gitignore")
