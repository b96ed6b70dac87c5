"""Bringing one of `lspgate_servers.adapters` to the place where its checker runs."""

import hashlib
from functools import cache
from importlib.resources import files

from lspgate.api import Place


def folder_of(place: Place, name: str) -> str:
    """Named by its content, so that no version of lspgate finds another's."""
    digest = hashlib.sha256(repr(_contents(name)).encode()).hexdigest()[:16]
    return place.rules.join(place.cache_folder, "adapters", digest, f"lspgate_{name}")


async def provide(place: Place, name: str) -> None:
    folder = folder_of(place, name)
    contents = {place.rules.join(folder, own): data for own, data in _contents(name)}
    for path, kind in zip(contents, await place.kinds(list(contents)), strict=True):
        if kind is None:
            await place.write(path, contents[path])


@cache
def _contents(name: str) -> list[tuple[str, bytes]]:
    folder = files("lspgate_servers").joinpath("adapters", name)
    return sorted((each.name, each.read_bytes()) for each in folder.iterdir() if each.is_file())
