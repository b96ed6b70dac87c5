"""The names under which `node_modules` shows a tree's own packages."""

import re
from contextlib import suppress

from lspgate.api import Call, Failure, Journal

_MAX_MANIFEST_BYTES = 2**19


async def package_links(call: Call, journal: Journal) -> dict[str, list[str]]:
    """For each package's folder, where the other packages find it.

    A server watches the path at which it looked for a module, not the one that it leads to.
    """
    place, rules = call.place, call.place.rules
    manifests = [path for path in journal.files if path.endswith(f"{rules.separator}package.json")]
    folders: dict[str, str] = {}
    wanted: dict[str, set[str]] = {}
    for manifest in manifests if len(manifests) > 1 else ():
        with suppress(Failure):
            text = (await place.read(manifest, _MAX_MANIFEST_BYTES)).decode(errors="replace")
            wanted[rules.parent(manifest)] = set(re.findall(r'"([^"]+)"\s*:', text))
            for name in re.findall(r'"name"\s*:\s*"([^"]+)"', text)[:1]:
                folders[name] = rules.parent(manifest)
    links = {
        rules.join(user, "node_modules", name): folders[name]
        for user, names in {**wanted, journal.root: set(folders)}.items()
        for name in names & folders.keys()
    }
    found: dict[str, list[str]] = {}
    for link, kind in zip(links, await place.kinds([*links]) if links else [], strict=True):
        if kind:
            found.setdefault(links[link], []).append(link)
    return found
