"""Reading many files and links of a place at once."""

import asyncio
import os
from collections.abc import AsyncIterator, Callable, Iterator, Sequence

from lspgate.api import Call, Failure
from lspgate_paths import POSIX

_AT_ONCE = 64
_READ_LINKS = 'for link; do readlink "$link"; printf "\\0"; done'


def ancestors(path: str) -> Iterator[str]:
    """The folders above a path as shown, nearest first, without the root."""
    while path := path.rpartition("/")[0]:
        yield path


def name_of(path: str) -> str:
    return path.rpartition("/")[2]


def link_target(call: Call, link: str, target: str) -> str:
    """The absolute path to which a link of the workspace leads, by its text alone."""
    path = POSIX.join(POSIX.parent(call.locate(link)), target)
    # A sandbox also shows the workspace at the host's path.
    if call.place.installs_on_host and POSIX.contains(call.workspace, path):
        return call.locate(POSIX.relative(path, call.workspace))
    return path


async def read_files(
    call: Call, paths: Sequence[str], limit_of: Callable[[str], int]
) -> AsyncIterator[tuple[str, bytes | None]]:
    """Each path as shown with its bytes, or with None where it cannot be read."""

    async def read(path: str) -> bytes | None:
        try:
            return await call.place.read(await call.place.admit(call.locate(path)), limit_of(path))
        except Failure as failure:
            if failure.reason not in ("unreadable", "not-authorized"):
                raise
            return None

    for start in range(0, len(paths), _AT_ONCE):
        some = paths[start : start + _AT_ONCE]
        if call.place.on_host:
            contents = [await read(path) for path in some]
            if start:
                await asyncio.sleep(0)  # Reading on the host never yields by itself.
        else:
            contents = await asyncio.gather(*map(read, some))
        for pair in zip(some, contents, strict=True):
            yield pair


async def read_links(call: Call, links: Sequence[str]) -> dict[str, str]:
    """The target of each absolute path that is a link, as it is written there."""
    if not links or call.place.rules is not POSIX:
        return {}
    if call.place.on_host:
        return {link: os.readlink(link) for link in links if os.path.islink(link)}
    names = b"".join(os.fsencode(link) + b"\0" for link in links)
    done = await call.place.run(["xargs", "-0", "sh", "-c", _READ_LINKS, "sh"], "/", stdin=names)
    pairs = zip(links, os.fsdecode(done.stdout).split("\0"), strict=False)
    return {link: target.removesuffix("\n") for link, target in pairs if target}
