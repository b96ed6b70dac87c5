"""Reading many files at once. What was read serves again until the journal says that it changed."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from lspgate.api import Call, Failure, Journal, SourceFile
from lspgate.api.journal import PerJournal
from lspgate.api.together import map_all

_MAX_KEPT_BYTES = 2**21


@dataclass
class _Kept:
    cursor: int
    files: dict[str, SourceFile] = field(default_factory=dict)
    size: int = 0


_KEPT: PerJournal[_Kept] = PerJournal()


async def read_all(call: Call, paths: Sequence[str]) -> dict[str, SourceFile]:
    """Those of these files that the caller may read, and that are text."""
    journal = await call.journal()
    kept, cursor = _kept(journal), journal.cursor
    files = {path: kept.files.get(path) for path in paths}

    async def read(path: str) -> None:
        try:
            file = files[path] = await call.read(await call.place.admit(path))
        except Failure as failure:
            if failure.reason not in ("unreadable", "not-authorized"):
                raise
            return
        if file.path == path and path in journal.files and kept.cursor == cursor:
            kept.size += len(file.data)
            kept.files |= {path: file} if kept.size <= _MAX_KEPT_BYTES else {}

    await map_all(read, [path for path, file in files.items() if file is None])
    return {path: file for path, file in files.items() if file}


def _kept(journal: Journal) -> _Kept:
    kept = _KEPT.get(journal)
    changes = journal.since(kept.cursor) if kept else None
    if kept is None or changes is None or kept.size > _MAX_KEPT_BYTES:
        kept = _KEPT.put(journal, _Kept(journal.cursor))
    for path in changes or ():
        kept.files.pop(path, None)
    kept.cursor = journal.cursor
    return kept
