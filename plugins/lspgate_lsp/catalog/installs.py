"""The servers that lspgate installed on a place.

Each attempt builds in a new folder, `servers/ID/BUILD`. It counts only once `installed.json` names
it, and that file is replaced in one step. So a build is never moved, and never seen half done.
"""

import json
from collections.abc import Sequence
from dataclasses import dataclass

from lspgate.api import Failure, Place

_FORMAT = 1
_MAX_BYTES = 2**16


@dataclass(frozen=True)
class Installed:
    folder: str
    packages: Sequence[str]

    def program_folders(self, place: Place) -> list[str]:
        inside = ("node_modules/.bin", "bin", "Scripts")
        return [place.rules.join(self.folder, name) for name in inside]


def home_of(place: Place, id: str) -> str:
    return place.rules.join(place.data_folder, "servers", id)


async def read_installs(place: Place, ids: Sequence[str]) -> dict[str, Installed]:
    kinds = await place.kinds([_manifest(place, id) for id in ids])
    found = {id: await _read(place, id) for id, kind in zip(ids, kinds, strict=True) if kind}
    return {id: installed for id, installed in found.items() if installed}


async def record_install(place: Place, id: str, installed: Installed | None) -> None:
    data = None
    if installed:
        build = place.rules.name(installed.folder)
        data = json.dumps({"format": _FORMAT, "build": build, "packages": installed.packages})
    await place.write(_manifest(place, id), data.encode() if data else None)


def _manifest(place: Place, id: str) -> str:
    return place.rules.join(home_of(place, id), "installed.json")


async def _read(place: Place, id: str) -> Installed | None:
    """None for a damaged record, which the next install replaces."""
    path, home = _manifest(place, id), home_of(place, id)
    try:
        manifest = json.loads(await place.read(path, _MAX_BYTES))
        if manifest["format"] > _FORMAT:
            raise Failure(
                "bad-config",
                f"A newer lspgate wrote {path}. Upgrade lspgate, or delete that file's folder.",
            )
        installed = Installed(place.rules.join(home, manifest["build"]), manifest["packages"])
    except (KeyError, TypeError, ValueError):
        return None
    except Failure as failure:
        if failure.reason != "unreadable":
            raise
        return None
    return installed if place.rules.parent(installed.folder) == home else None
