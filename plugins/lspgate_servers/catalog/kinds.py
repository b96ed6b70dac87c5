"""A file's language, be it told by its name or by its first line."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from lspgate.api import Call, Failure
from lspgate.api.journal import PerJournal
from lspgate.api.together import map_all
from lspgate_servers.catalog.records import catalog_of

_MAX_SCRIPT_BYTES = 2**19


@dataclass
class _Starts:
    cursor: int
    by_path: dict[str, bytes] = field(default_factory=dict)


_KNOWN: PerJournal[_Starts] = PerJournal()


async def language_of(call: Call, path: str) -> str | None:
    """None for what is not code. Files of one server, such as C and its headers, share one."""
    catalog, name = catalog_of(call.config), await counts_as(call, path)
    return catalog.language_of_code(name) or catalog.unserved(name)


async def counts_as(call: Call, path: str) -> str:
    """The name by which to ask the catalog about a file. Each version is read at most once."""
    catalog, name = catalog_of(call.config), call.place.rules.name(path)
    return catalog.counts_as(name, await _start(call, path) if catalog.may_be_script(name) else b"")


async def all_count_as(call: Call, paths: Sequence[str]) -> dict[str, str]:
    catalog, name = catalog_of(call.config), call.place.rules.name
    names = {path: catalog.counts_as(name(path), b"") for path in paths}
    unread = [path for path in paths if catalog.may_be_script(names[path])]
    read = await map_all(lambda path: counts_as(call, path), unread)
    return names | dict(zip(unread, read, strict=True))


async def _start(call: Call, path: str) -> bytes:
    place = call.place
    journal = await call.journal(place.boundary(path) or place.rules.parent(path))
    known, cursor = _KNOWN.setdefault(journal, _Starts(journal.cursor)), journal.cursor
    changes = journal.since(known.cursor, fleeting=True)
    for changed in list(known.by_path if changes is None else changes):
        known.by_path.pop(changed, None)
    known.cursor = cursor
    if path in known.by_path:
        return known.by_path[path]
    try:
        start = (await place.read(await place.admit(path), _MAX_SCRIPT_BYTES))[:256]
    except Failure as failure:
        if failure.reason not in ("unreadable", "not-authorized"):
            raise
        start = b""
    if known.cursor == cursor and path in journal.files:
        known.by_path[path] = start
    return start
