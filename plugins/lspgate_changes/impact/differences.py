"""Which of a file's names a change reaches, from interfaces that are read once."""

from collections.abc import Iterable

from lspgate.api import Call, PathChange, SourceFile
from lspgate.api.recent import Recent
from lspgate_changes.impact.dialect import Dialect
from lspgate_changes.impact.index import IGNORED
from lspgate_changes.impact.interfaces import (
    ALL,
    Difference,
    Interface,
    Users,
    compare,
    through,
    users_in,
)
from lspgate_changes.tree.blobs import Blobs, has_content


class Differences:
    def __init__(self, blobs: Blobs) -> None:
        self._blobs = blobs
        self._interfaces: Recent[tuple[str, str], Interface | None] = Recent(128)
        self._users: Recent[tuple[str, str | None], Users] = Recent(32)
        self._known: Recent[PathChange, Difference] = Recent(1024)

    def drop_unused(self) -> None:
        self._known.drop_unused()

    async def of_change(self, call: Call, dialect: Dialect, row: PathChange) -> Difference:
        if not (has_content(row.old_id) and has_content(row.new_id)):
            return ALL
        if (known := self._known.get(row)) is None:
            ids = (row.old_id, row.new_id)
            known = compare(*[await self.interface(call, dialect, row.new_path, id) for id in ids])
            self._known.put(row, known)
        return known

    async def of_importer(
        self, call: Call, dialect: Dialect, path: str, id: str | None, names: Iterable[str]
    ) -> Difference:
        if (users := self._users.get((path, id))) is None:
            if (interface := await self.interface(call, dialect, path, id)) is None:
                return ALL
            users = self._users.put((path, id), users_in(interface))
        return through(users, names)

    async def interface(
        self, call: Call, dialect: Dialect, path: str, id: str | None
    ) -> Interface | None:
        if id is None or id == IGNORED:
            return None
        if (known := self._interfaces.get((path, id))) is None:
            for data in (await self._blobs.read(call, [(path, id)])).values():
                text = "\n".join(SourceFile(path, data).lines)
                known = None if "\0" in text else dialect.interface(path, text)
                self._interfaces.put((path, id), known)
        return known
