"""The file operations of a place, as requests to its helper."""

import asyncio
import hashlib
import re
import secrets
from abc import abstractmethod
from collections.abc import Sequence

from lspgate.api import Failure, Kind, Place
from lspgate.api.places import too_large, unreadable, unwritable
from lspgate.api.store import Draft, Stamp
from lspgate.remote.helper import Argument, as_text

PAGE_BYTES = 128 * 2**10
_MAX_PAGES = 4
"""The helper hashes the whole file for each page, so a large file gets longer pages."""
_MAX_READ_BYTES = 2**29
"""Whatever the setting says, a page must fit into one reply."""
_KINDS: dict[str, Kind] = {"f": "file", "d": "folder", "o": "other"}
# Inode, size and seconds. The fraction of a second is in whatever form of the time follows.
_STAMP = re.compile(r"(\d+) (\d+) (-?\d+)[^.]*(?:\.(\d{1,9}))?")


class HelpedPlace(Place):
    """Every helper answers `real`, `kinds`, `page`, `store`, `remove`, `move`, `prune` and
    `programs` alike. Those on a POSIX system also answer `draft`, `publish` and `stamps`.
    """

    search_path: Sequence[str]
    """The place's PATH."""

    @abstractmethod
    async def ask(self, *words: Argument) -> bytes:
        """Check that the place may still be used, and pass a request to its helper."""

    async def admit(self, path: str) -> str:
        real = await self.real_path(path)
        if self.boundary(real) is None:
            how = "is" if real == path else "leads through a link to a file"
            raise Failure(
                "not-authorized",
                f"{path} {how} outside {self.root}, which is all that {self.name} may read. "
                "Give the path as it is there, or relative to the working directory.",
            )
        return real

    def boundary(self, path: str) -> str | None:
        return self.root if self.rules.contains(self.root, path) else None

    async def real_path(self, path: str) -> str:
        return self.rules.join(as_text(await self.ask("real", path)))

    async def kinds(self, paths: Sequence[str]) -> list[Kind | None]:
        return [_KINDS.get(letter) for letter in as_text(await self.ask("kinds", *paths))]

    async def read(self, path: str, limit: int) -> bytes:
        limit = min(limit, _MAX_READ_BYTES)
        for _ in range(3):
            size, digest, first = await self._page(path, limit, PAGE_BYTES, 0)
            length = max(PAGE_BYTES, -(-size // _MAX_PAGES))
            kept = [first] if length == PAGE_BYTES else []
            numbers = range(len(kept), -(-size // length))
            rest = await asyncio.gather(*(self._page(path, limit, length, n) for n in numbers))
            data = b"".join([*kept, *(page for _, _, page in rest)])
            # Pages of two versions do not add up to the whole that the first one described.
            if hashlib.sha256(data).hexdigest() == digest:
                return data
        raise unreadable(path, "changing")

    async def _page(
        self, path: str, limit: int, length: int, number: int
    ) -> tuple[int, str, bytes]:
        """The file's size and hash, and one page of it."""
        reply = await self.ask("page", path, str(limit), str(length), str(number))
        head, _, page = reply.partition(b"\n")
        match as_text(head).split():
            case ["file", size, digest, *_]:
                return int(size), digest, page
            case ["large", size]:
                way = f"No more is read from {self.name}; open it with another tool."
                raise too_large(path, int(size), limit, way if limit == _MAX_READ_BYTES else None)
        raise unreadable(path, as_text(head).rstrip(".\r"))

    async def write(self, path: str, data: bytes | None) -> None:
        if isinstance(data, Draft):
            await self._change("publish", path, data.path)
        elif data is None:
            await self._change("remove", path)
        else:
            await self._change("store", path, data)

    async def move(self, old: str, new: str) -> None:
        await self._change("move", new, old)

    async def remove_folder(self, path: str) -> bool:
        return not await self.ask("prune", path)

    async def draft(self, path: str, data: bytes) -> Draft:
        name = self.rules.join(self.rules.parent(path), f".lspgate-{secrets.token_hex(6)}.tmp")
        await self._change("draft", path, name, data)
        return Draft.at(name, data)

    async def stamps(self, paths: Sequence[str]) -> list[Stamp | None]:
        return [_stamp(line) for line in as_text(await self.ask("stamps", *paths)).splitlines()]

    async def _change(self, operation: str, path: str, *words: Argument) -> None:
        if reply := await self.ask(operation, path, *words):
            raise unwritable(path, as_text(reply).strip().rstrip("."))

    async def which(
        self, names: Sequence[str], first: Sequence[str] = (), last: Sequence[str] = ()
    ) -> dict[str, str]:
        folders = "\n".join([*first, *self.search_path, *last])
        found = as_text(await self.ask("programs", folders, *names)).split("\0")
        pairs = zip(names, found, strict=False)
        return {name: self.rules.join(path) for name, path in pairs if path}


def _stamp(line: str) -> Stamp | None:
    if not (found := _STAMP.match(line)):
        return None
    inode, size, seconds, fraction = found.groups("")
    return Stamp(int(inode), int(size), int(seconds) * 10**9 + int(fraction.ljust(9, "0")))
