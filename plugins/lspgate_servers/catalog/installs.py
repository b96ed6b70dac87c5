"""The servers that lspgate installed on a place.

Each attempt builds in a new folder, `servers/ID/BUILD`. It counts only once `installed.json` names
it, and that file is replaced in one step. So a build is never moved, and never seen half done.
"""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from lspgate.api import Failure, Place

BUILD = "{build}"
"""Stands for the folder, which a sandbox may see under another path."""
_FORMAT = 2
_MAX_BYTES = 2**16


@dataclass(frozen=True)
class Installed:
    folder: str
    packages: Sequence[str]
    runtimes: Sequence[str] = ()
    """Those that it brought."""
    path: Sequence[str] = ()
    env: Mapping[str, str] = field(default_factory=dict)
    """With `path`, what its conda packages need to run."""

    def program_folders(self, place: Place) -> list[str]:
        inside = ("node_modules/.bin", "bin", "Scripts", *self.path)
        return [place.rules.join(self.folder, name) for name in inside]

    def search_path(self, place: Place) -> list[str]:
        return [place.rules.join(self.folder, name) for name in self.path]

    def variables(self) -> dict[str, str]:
        return {name: text.replace(BUILD, self.folder) for name, text in self.env.items()}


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
        manifest = {"format": 1, "build": build, "packages": installed.packages}
        if installed.path:  # Older versions can run all others.
            own = {"runtimes": installed.runtimes, "path": installed.path, "env": installed.env}
            manifest |= {"format": _FORMAT, **own}
        data = json.dumps(manifest).encode()
    await place.write(_manifest(place, id), data)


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
        installed = Installed(
            place.rules.join(home, manifest["build"]),
            manifest["packages"],
            [*manifest.get("runtimes", ())],
            [*map(str, manifest.get("path", ()))],
            {name: str(text) for name, text in dict(manifest.get("env", ())).items()},
        )
    except (KeyError, TypeError, ValueError):
        return None
    except Failure as failure:
        if failure.reason != "unreadable":
            raise
        return None
    return installed if place.rules.parent(installed.folder) == home else None
