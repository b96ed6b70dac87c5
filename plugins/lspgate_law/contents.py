"""The hashes of a workspace's files, read again only when the journal says that they changed."""

import asyncio
import hashlib
from collections.abc import Iterable

from lspgate.api import WORKSPACE_FILE, Call, Failure, Journal, servers_of
from lspgate.api.config import WORKSPACE_FOLDER
from lspgate_law.hashing import fingerprint

UNREADABLE = "unreadable"

_MAX_BYTES = 2**28
_PROSE = (".md", ".markdown", ".mdx")
_AT_ONCE = 8


def is_law_file(shown: str) -> bool:
    # In any case of letters, since many file systems take them as one name.
    return shown.lower().partition("/")[0] in (WORKSPACE_FILE, WORKSPACE_FOLDER)


class Contents:
    def __init__(self) -> None:
        self._journal: Journal | None = None
        self._cursor = 0
        self._digests: dict[str, str | None] = {}
        self._law_paths: list[str] | None = None
        self._tree: dict[str, str] | None = None

    async def digest(self, call: Call, path: str) -> str | None:
        """The SHA-256 of a file as it is now, or None when it is gone."""
        journal = await self._follow(call)
        if path in self._digests:
            return self._digests[path]
        cursor, digest = journal.cursor, None
        try:
            real = await call.place.admit(path)
            digest = hashlib.sha256(await call.place.read(real, _MAX_BYTES)).hexdigest()
        except Failure as failure:
            if failure.reason not in ("unreadable", "not-authorized"):
                raise
            real = ""
            if (await call.place.kinds([path]))[0] == "file":
                digest = UNREADABLE
        # The journal says nothing of a link's target, or of a folder that it does not track.
        if real == path and path in journal.files and journal.cursor == cursor:
            self._digests[path] = digest
        return digest

    async def digests(self, call: Call, paths: Iterable[str]) -> dict[str, str]:
        """By shown path, leaving out what is gone."""
        listed = list(paths)
        found: dict[str, str] = {}
        for start in range(0, len(listed), _AT_ONCE):
            some = listed[start : start + _AT_ONCE]
            if call.place.on_host:
                digests = [await self.digest(call, path) for path in some]
                if start:
                    await asyncio.sleep(0)  # Reading on the host never yields by itself.
            else:
                digests = await asyncio.gather(*(self.digest(call, path) for path in some))
            found |= {call.show(p): d for p, d in zip(some, digests, strict=True) if d is not None}
        return found

    async def law_files(self, call: Call) -> dict[str, str]:
        """The hashes of `lspgate.toml` and of all in `.lspgate/`."""
        own = [call.locate(WORKSPACE_FILE), call.locate(WORKSPACE_FOLDER)]
        # A tree without them is spared a journal, which a home folder could not afford.
        if call.place.on_host and not any(await call.place.kinds(own)):
            return {}
        journal = await self._follow(call)
        if self._law_paths is None:
            below = own[1] + call.place.rules.separator
            self._law_paths = sorted(p for p in journal.files if p == own[0] or p.startswith(below))
        return await self.digests(call, self._law_paths)

    async def tree(self, call: Call) -> dict[str, str]:
        """The hash of every file that git does not ignore."""
        journal = await self._follow(call)
        if self._tree is not None:
            return self._tree
        cursor = journal.cursor
        paths = await servers_of(call).files(call, call.place.root)
        # In a workspace that holds the state folder, each receipt would change the content.
        own = f"{call.host.folders.state}/"
        tree = await self.digests(call, sorted(p for p in paths if not p.startswith(own)))
        if journal.cursor == cursor:
            self._tree = tree
        return tree

    async def _follow(self, call: Call) -> Journal:
        journal = await call.journal()
        if journal is self._journal and journal.cursor == self._cursor:
            return journal
        changes = journal.since(self._cursor) if journal is self._journal else None
        if changes is None:
            self._digests.clear()
        for path in changes or ():
            self._digests.pop(path, None)
        if changes is None or any(is_law_file(call.show(path)) for path in changes):
            self._law_paths = None
        self._journal, self._cursor, self._tree = journal, journal.cursor, None
        return journal


def content_hashes(tree: dict[str, str]) -> dict[str, str]:
    """One hash of all content, and one that a report written afterwards does not change."""
    code = {file: digest for file, digest in tree.items() if not file.lower().endswith(_PROSE)}
    return {"content_hash": fingerprint(tree), "code_hash": fingerprint(code)}
