"""A paired computer, as one account sees it in one call."""

import time
from collections.abc import Mapping, Sequence

from lspgate.api import Journal, Kind, Process
from lspgate.remote.place import RemotePlace
from lspgate.remote.tree import Tree

_FRESH_SECONDS = 0.25


class ComputerPlace(RemotePlace):
    """A call begins with a scan. What that has just shown is not asked for again."""

    searches_markers = False
    _scanned: tuple[Tree, float, set[str]] | None = None
    """The tree, when it was scanned, and the files that have been read since."""

    async def journal(self, root: str) -> Journal:
        self.check()
        tree = await self._link.trees.refreshed(root)
        if root == self.root:
            self._scanned = tree, time.monotonic(), set()
        return tree.journal

    async def admit(self, path: str) -> str:
        """Any path is let through, because the computer authorizes, as the SSH user."""
        return path if self._has_seen(path) else await self.real_path(path)

    async def kinds(self, paths: Sequence[str]) -> list[Kind | None]:
        if all(map(self._has_seen, paths)):
            return ["file" for _ in paths]
        return await super().kinds(paths)

    async def read(self, path: str, limit: int) -> bytes:
        if self._scanned and self._has_seen(path):
            tree, at, read = self._scanned
            # A second read is there to learn whether the file has changed, so it must travel.
            data = None if path in read else tree.content(path)
            read.add(path)
            if data is not None and len(data) <= limit and time.monotonic() - at < _FRESH_SECONDS:
                return data
        return await super().read(path, limit)

    async def write(self, path: str, data: bytes | None) -> None:
        self._scanned = None
        await super().write(path, data)

    async def spawn(
        self,
        argv: Sequence[str],
        cwd: str,
        env: Mapping[str, str] | None = None,
        path: Sequence[str] = (),
    ) -> Process:
        self._scanned = None
        return await super().spawn(argv, cwd, env, path)

    def _has_seen(self, path: str) -> bool:
        self.check()
        return self._scanned is not None and self._scanned[0].is_plain_file(path)
