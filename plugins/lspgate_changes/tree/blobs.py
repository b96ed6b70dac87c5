"""Files' content by id. git keeps what it has, and the private store keeps the rest."""

import hashlib
import os
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from contextlib import contextmanager

from lspgate.api import Call, Limits, Snapshot, SourceFile
from lspgate.api.changes import LINK, UNREAD
from lspgate_changes.store import Store
from lspgate_changes.tree.git import Repository

_CACHED_BYTES = 2**22


def blob_id(data: bytes) -> str:
    """As git computes it, so that a file and a commit can be compared without reading either."""
    return hashlib.sha1(b"blob %d\0%b" % (len(data), data), usedforsecurity=False).hexdigest()


def id_in_git(id: str | None) -> str | None:
    """git keeps a link as a blob of its target."""
    return blob_id(os.fsencode(id[len(LINK) :])) if id and id.startswith(LINK) else id


def has_content(id: str | None) -> bool:
    return id is not None and not id.startswith((LINK, UNREAD))


class Blobs:
    def __init__(
        self, store: Store, stored_bytes: int, repository_of: Callable[[str], Repository | None]
    ) -> None:
        self._store = store
        self._repository_of = repository_of
        self._recent: dict[str, bytes] = {}
        self._recent_bytes = 0
        self._held: list[dict[str, bytes]] = []
        self.limit = Limits().max_history_bytes
        self.stored_bytes = stored_bytes
        """At least as many as the store holds."""

    def put(self, data: bytes, *, is_code: bool = True) -> str:
        """Inside a transaction."""
        id = blob_id(data)
        # Data leaves half of the room to code.
        if self.stored_bytes + len(data) <= (self.limit if is_code else self.limit // 2):
            self._store.put_blob(id, data, is_code)
            self.stored_bytes += len(data)
        self._remember(id, data)
        return id

    @contextmanager
    def holding(self, contents: Iterable[bytes]) -> Iterator[None]:
        """Know these for a while, without storing them."""
        self._held.append(held := {blob_id(data): data for data in contents})
        try:
            yield
        finally:
            self._held.remove(held)

    async def at_hand(self, ids: Iterable[str | None]) -> dict[str, bytes]:
        """The content of those for which git need not be asked."""
        wanted = {id for id in ids if id and has_content(id)}
        recent = {id: self._recent[id] for id in wanted if id in self._recent}
        recent |= {id: held[id] for held in self._held for id in wanted & held.keys()}
        return recent | await self._store.blobs(wanted - recent.keys())

    async def read(self, call: Call, wanted: Iterable[tuple[str, str | None]]) -> dict[str, bytes]:
        """The content for each id, given with its path. One that is lost is left out."""
        wanted = list(wanted)
        found = await self.at_hand(id for _, id in wanted)
        asked: dict[Repository, set[str]] = {}
        for path, id in wanted:
            repository = self._repository_of(path)
            if id and repository and id not in found and has_content(id):
                asked.setdefault(repository, set()).add(id)
        for repository, ids in asked.items():
            fetched = await repository.blobs(call, ids, call.config.limits.max_file_bytes)
            found |= fetched
            for id, data in fetched.items():
                self._remember(id, data)
        return found

    async def files(
        self, call: Call, snapshot: Snapshot, paths: Collection[str]
    ) -> dict[str, SourceFile]:
        """By path as shown, leaving out what is absent, lost or not text."""
        ids: Mapping[str, str | None] = {path: snapshot.get(path) for path in paths}
        contents = await self.read(call, ids.items())
        texts = ((path, contents.get(id or "", b"\0")) for path, id in ids.items())
        return {p: SourceFile(call.locate(p), data) for p, data in texts if b"\0" not in data}

    async def prune(
        self, present: Collection[str], past: Collection[str | None], limit: int
    ) -> None:
        """Inside a transaction. See `Store.prune_blobs`."""
        for id in [id for id in self._recent if id not in present and id not in past]:
            self._recent_bytes -= len(self._recent.pop(id)) + 200
        self.stored_bytes = await self._store.prune_blobs(present, past, limit)

    def _remember(self, id: str, data: bytes) -> None:
        if id not in self._recent and len(data) < _CACHED_BYTES // 4:
            self._recent[id] = data
            self._recent_bytes += len(data) + 200
            while self._recent_bytes > _CACHED_BYTES:
                self._recent_bytes -= len(self._recent.pop(next(iter(self._recent)))) + 200
