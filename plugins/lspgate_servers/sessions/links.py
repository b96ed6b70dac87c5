"""The other names that links give to a tree's own files and folders.

A server watches the path at which it looked for a module, not the one that it leads to.
"""

import re
from contextlib import suppress

from lspgate.api import Call, Failure, Journal
from lspgate.api.together import all_of
from lspgate_paths import is_unicode

_MAX_MANIFEST_BYTES = 2**19


async def source_links(call: Call, journal: Journal) -> dict[str, list[str]]:
    """For each file or folder, the links among the sources that lead to it."""
    found: dict[str, list[str]] = {}

    async def follow(link: str) -> None:
        with suppress(Failure):
            found.setdefault(await call.place.real_path(link), []).append(link)

    await all_of([follow(link) for link in journal.links if is_unicode(link)])
    return {target: sorted(links) for target, links in found.items()}


async def package_links(call: Call, journal: Journal) -> dict[str, list[str]]:
    """For each package's folder, where `node_modules` shows it to the other packages."""
    place, rules = call.place, call.place.rules
    manifests = [path for path in journal.files if path.endswith(f"{rules.separator}package.json")]
    folders: dict[str, str] = {}
    for manifest in manifests:
        with suppress(Failure):
            text = (await place.read(manifest, _MAX_MANIFEST_BYTES)).decode(errors="replace")
            for name in re.findall(r'"name"\s*:\s*"([^"]+)"', text)[:1]:
                folders[name] = rules.parent(manifest)
    found: dict[str, list[str]] = {}
    stores = [rules.join(rules.parent(manifest), "node_modules") for manifest in manifests]
    for store in await _existing(call, stores):
        links = {rules.join(store, name): folder for name, folder in folders.items()}
        for link in await _existing(call, [*links]):
            found.setdefault(links[link], []).append(link)
    return found


async def _existing(call: Call, paths: list[str]) -> list[str]:
    kinds = await call.place.kinds(paths) if paths else []
    return [path for path, kind in zip(paths, kinds, strict=True) if kind]
