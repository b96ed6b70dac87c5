"""The language of each file of a snapshot. A script's is in its first line."""

import asyncio
from functools import lru_cache

from lspgate.api import Call, FileKinds
from lspgate_changes.tree.blobs import Blobs, has_content
from lspgate_changes.tree.reading import name_of


class Scripts:
    def __init__(self, kinds: FileKinds) -> None:
        self._kinds = kinds
        self._by_name = lru_cache(4096)(lambda name: self._language(name, b""))
        self._languages: dict[str, str | None] = {}
        self._unread: dict[str, str | None] = {}
        self._lock = asyncio.Lock()

    def language(self, path: str) -> str | None:
        return self._languages.get(path) or self._by_name(name_of(path))

    def note(self, path: str, id: str | None) -> None:
        """A file has a new version. One that is gone keeps its language, for older snapshots."""
        if has_content(id) and self._kinds.may_be_script(name_of(path)):
            self._unread[path] = id

    async def catch_up(self, call: Call, blobs: Blobs) -> list[str]:
        """Returns the files whose language has changed."""
        async with self._lock:
            ids, changed = dict(self._unread), []
            contents = await blobs.read(call, ids.items()) if ids else {}
            for path, id in ids.items():
                language = self._language(name_of(path), contents.get(id or "", b""))
                changed += [path] * (language != self._languages.get(path))
                self._languages[path] = language
                if self._unread[path] == id:
                    del self._unread[path]
            return changed

    def _language(self, name: str, data: bytes) -> str | None:
        return self._kinds.language_of_code(self._kinds.counts_as(name, data))
