"""Making and changing a folder in a place, with the tools that every POSIX system has."""

import io
import os
import re
import tarfile
import time
from collections.abc import Collection, Iterable, Mapping

from lspgate.api import Call, Failure

_PREPARE = """
umask 077 && mkdir -p "${1%/*}" && rm -rf "$1" && mkdir -p "$1/tree" && cd "$1/tree" && pwd -P
find "${1%/*}/." ! -name . -prune -mtime +0 -exec rm -rf {} + >/dev/null 2>&1 || true
"""
_COPY = 'tar -cf - "$@" 2>/dev/null | tar -xmf - -C "$0"'
_REMOVE = 'rm -f "$@"; for file; do rmdir -p "${file%/*}" 2>/dev/null; done; true'


class Folder:
    """Names are relative to it. It is its owner's alone."""

    def __init__(self, call: Call, root: str) -> None:
        self.call = call
        self.root = root

    @classmethod
    async def make(cls, call: Call, home: str) -> "Folder":
        """An empty `home/tree`. Replicas beside it that a dead daemon left go after a day."""
        real = await run(call, "/", ["sh", "-c", _PREPARE, "sh", home])
        if not real.startswith("/"):
            raise Failure("unwritable", f"{home} cannot be made. Check its disk and its mode.")
        return cls(call, real.removesuffix("\n"))

    async def copy(self, paths: Collection[str]) -> None:
        """From the workspace. One that is gone by now is passed over, and a full disk fails."""
        await self._each(self.call.place.root, ["sh", "-c", _COPY, self.root], paths)

    async def remove(self, paths: Collection[str]) -> None:
        """And the folders that this leaves empty, since Python imports those."""
        await self._each(self.root, ["sh", "-c", _REMOVE, "sh"], paths)

    async def write(self, files: Mapping[str, bytes], links: Mapping[str, str]) -> None:
        """None of them may be there yet. A name may begin with `../`."""
        if not (files or links):
            return
        archive = io.BytesIO()
        with tarfile.open(fileobj=archive, mode="w", format=tarfile.GNU_FORMAT) as tar:
            for name in (*files, *links):
                member = tarfile.TarInfo(os.path.normpath(f"tree/{name}"))
                member.mtime, member.size = int(time.time()), len(files.get(name, b""))
                if name in links:
                    member.type, member.linkname = tarfile.SYMTYPE, links[name]
                tar.addfile(member, io.BytesIO(files.get(name, b"")))
        await run(self.call, f"{self.root}/..", ["tar", "-xmof", "-"], archive.getvalue())

    async def kibibytes(self, paths: Collection[str]) -> dict[str, int]:
        """The size of each of the workspace's files."""
        output = await self._each(self.call.place.root, ["du", "-k"], paths, check=False)
        return {name: int(size) for size, name in re.findall(r"^(\d+)\t\./(.*)", output, re.M)}

    async def _each(
        self, folder: str, argv: list[str], paths: Iterable[str], check: bool = True
    ) -> str:
        names = b"".join(os.fsencode(f"./{path}\0") for path in paths)
        return await run(self.call, folder, ["xargs", "-0", *argv], names, check) if names else ""


async def run(
    call: Call, folder: str, argv: list[str], stdin: bytes = b"", check: bool = True
) -> str:
    done = await call.place.run(argv, folder, stdin=stdin)
    if check and done.code:
        said = " ".join(done.stderr.decode(errors="replace").split())[:300]
        raise Failure("unwritable", f"A copy of the project could not be made: {said}")
    return os.fsdecode(done.stdout)
