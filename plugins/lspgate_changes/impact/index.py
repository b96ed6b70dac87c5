"""One language's files, by the keys that they need."""

import asyncio
import sys
from collections.abc import Mapping

from lspgate.api import Call, SourceFile
from lspgate.api.notebooks import code_of, is_notebook
from lspgate_changes.impact.dialect import UNKNOWN, Dialect, Imports
from lspgate_changes.tree.blobs import Blobs
from lspgate_changes.tree.reading import read_files

IGNORED = "ignored"
"""Stands for the id of a file that git ignores. That is read from the disk."""
_AT_ONCE = 1000
_MAX_IGNORED_BYTES = 2**20
"""An ignored file that is larger is a bundle, and imports no source."""
_NO_IMPORTS = Imports()


class Index:
    def __init__(self, dialect: Dialect) -> None:
        self.dialect = dialect
        self.files: dict[str, Imports] = {}
        self.unread: dict[str, str | None] = {}
        """The ids that it has yet to take in. So reading can be cut off and resumed."""
        self._users: dict[str, set[str]] = {}
        self.lock = asyncio.Lock()
        """Whoever holds it sees no file come, go or change."""

    def users(self, key: str) -> set[str]:
        return self._users.get(key) or set()

    def put(self, path: str, imports: Imports | None) -> None:
        for key in self.files.pop(path, _NO_IMPORTS).needs:
            self._users[key].discard(path)
        if imports is not None:
            needs = tuple(map(sys.intern, imports.needs))
            rest = (imports.provides, imports.is_global)
            self.files[path] = Imports(needs, *rest) if needs or any(rest) else _NO_IMPORTS
            for key in needs:
                self._users.setdefault(key, set()).add(path)

    async def catch_up(self, call: Call, blobs: Blobs) -> None:
        async with self.lock:
            while self.unread:
                ids = dict(self.unread)
                paths = list(ids)
                for start in range(0, len(paths), _AT_ONCE):
                    some = {path: ids[path] for path in paths[start : start + _AT_ONCE]}
                    for path, imports in (await self.read(call, blobs, some)).items():
                        self.put(path, imports)
                        if self.unread.get(path) == some[path]:
                            self.unread.pop(path, None)

    async def read(
        self, call: Call, blobs: Blobs, ids: Mapping[str, str | None]
    ) -> dict[str, Imports | None]:
        """None for what is absent."""
        contents = await blobs.read(call, [pair for pair in ids.items() if pair[1] != IGNORED])
        ignored = [path for path, id in ids.items() if id == IGNORED]
        on_disk = {
            path: data
            async for path, data in read_files(call, ignored, lambda _: _MAX_IGNORED_BYTES)
        }
        found: dict[str, Imports | None] = {}
        for number, (path, id) in enumerate(ids.items()):
            data = on_disk.get(path) or b"" if id == IGNORED else contents.get(id or "")
            found[path] = self._imports(path, id, data) if id else None
            if number % 50 == 49:
                await asyncio.sleep(0)
        return found

    def _imports(self, path: str, id: str, data: bytes | None) -> Imports:
        if is_notebook(path):
            return self.dialect.imports(path, code_of(SourceFile(path, data or b"")))
        if data is None:
            # What is too large or a link has no verdict of its own, and passes nothing on.
            return UNKNOWN if id.isalnum() else _NO_IMPORTS
        imports = self.dialect.imports(path, "\n".join(SourceFile(path, data).lines))
        is_build_output = id == IGNORED and path.endswith((".js", ".json"))
        is_plain = is_build_output and imports is not UNKNOWN
        return Imports(imports.needs, imports.provides) if is_plain else imports
