"""What lies above a folder: markers, a tool's configuration, a virtualenv, npm packages."""

import asyncio
import json
import re
import tomllib
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase
from typing import Any

from lspgate.api import Completed, Failure, Journal, Place
from lspgate_lsp.catalog.installs import Installed, read_installs
from lspgate_paths import WINDOWS, folders_up, nearest_root

_VENV_NAMES = (".venv", "venv", ".env", "env")
_MAX_MANIFEST_BYTES = 2**19
_PROBE_SECONDS = 15


@dataclass(frozen=True)
class NpmPackage:
    folder: str
    version: str


class Findings:
    """Answers about a place's files, each fetched once."""

    def __init__(self) -> None:
        self.exists: dict[str, bool] = {}
        self.documents: dict[str, Any] = {}
        self.programs: dict[tuple[Any, ...], dict[str, str]] = {}
        self.marked: dict[str, set[str]] = {}
        self.installs: dict[str, Installed | None] = {}
        self.probes: dict[tuple[str, ...], Completed] = {}

    def forget_programs(self) -> None:
        for found in (self.programs, self.installs, self.probes):
            found.clear()


class ProjectContext:
    def __init__(self, place: Place, journal: Journal, file: str, known: Findings) -> None:
        self._place = place
        self._journal = journal
        self._file = file
        self._known = known
        self.tree = journal.root
        self._join = place.rules.join
        self._folders = folders_up(place.rules, file, journal.root)

    async def prefetch(self, names: Iterable[str]) -> None:
        """Look for these names in every folder at once, which spares a far place's round trips."""
        usual = ("node_modules/.bin", *(f"{name}/pyvenv.cfg" for name in _VENV_NAMES))
        await self._existing([self._join(f, n) for n in {*usual, *names} for f in self._folders])

    async def root(self, *kinds_of_markers: Sequence[str]) -> str:
        """The nearest folder with a marker of the first kind that occurs at all."""
        if not self._place.searches_markers:
            return self.tree
        marked: set[str] = set()
        for markers in kinds_of_markers:
            marked = marked or await self._signed(markers)
        return nearest_root(self._place.rules, self._file, self.tree, marked.__contains__)

    async def has(self, signs: Sequence[str]) -> bool:
        return bool(await self._signed(signs))

    async def venv(self) -> str | None:
        """The project's virtualenv, or else the caller's."""
        marks = [self._join(f, name, "pyvenv.cfg") for f in self._folders for name in _VENV_NAMES]
        found = map(self._place.rules.parent, await self._existing(marks))
        return next(found, self._place.caller_venv)

    def scripts(self, venv: str) -> str:
        return self._join(venv, "Scripts" if self._place.rules is WINDOWS else "bin")

    async def which(self, names: Sequence[str], last: Sequence[str]) -> dict[str, str]:
        """The project's own programs come first, then the caller's, then those in `last`."""
        venv = await self.venv()
        first = [
            self._join(f, "node_modules/.bin") for f in await self._holding("node_modules/.bin")
        ]
        first += [self.scripts(venv)] if venv else []
        key = (tuple(names), tuple(first), tuple(last))
        if key not in self._known.programs:
            self._known.programs[key] = await self._place.which(names, first, last)
        return self._known.programs[key]

    async def installs(self, ids: Sequence[str]) -> dict[str, Installed]:
        """Those of these servers that lspgate has installed."""
        known = self._known.installs
        if new := [id for id in ids if id not in known]:
            found = await read_installs(self._place, new)
            known.update({id: found.get(id) for id in new})
        return {id: installed for id in ids if (installed := known[id])}

    async def probe(self, argv: Sequence[str], root: str, env: Mapping[str, str]) -> Completed:
        key = (root, *argv)
        if key not in self._known.probes:
            try:
                async with asyncio.timeout(_PROBE_SECONDS):
                    self._known.probes[key] = await self._place.run(argv, root, env)
            except TimeoutError:
                return Completed(1, b"", f"no answer within {_PROBE_SECONDS} s".encode())
        return self._known.probes[key]

    async def package(self, name: str, beside: str | None = None) -> NpmPackage | None:
        """The project's copy of an npm package, or the one that a program would load."""
        folders = self._folders
        if beside is not None:
            folders = folders_up(self._place.rules, await self._place.real_path(beside))
        manifests = [self._join(folder, "node_modules", name, "package.json") for folder in folders]
        for manifest in await self._existing(manifests):
            version = re.match(r"\d+(\.\d+)*", str((await self._document(manifest)).get("version")))
            if version:
                return NpmPackage(self._place.rules.parent(manifest), version[0])
        return None

    async def _signed(self, signs: Sequence[str]) -> set[str]:
        """The folders that hold a file `NAME`, or a TOML table `NAME:table.key`."""
        folders = set()
        for sign in signs:
            name, _, table = sign.partition(":")
            for folder in await self._holding(name):
                value: Any = await self._document(self._join(folder, name)) if table else {}
                for key in table.split(".") if table else ():
                    value = value.get(key) if isinstance(value, dict) else None
                if value is not None:
                    folders.add(folder)
        return folders

    async def _holding(self, name: str) -> list[str]:
        """The folders that hold this name or pattern, nearest first."""
        if "*" not in name:
            found = await self._existing([self._join(folder, name) for folder in self._folders])
            return [folder for folder in self._folders if self._join(folder, name) in found]
        if name not in self._known.marked:
            split = map(self._place.rules.split, self._journal.files)
            self._known.marked[name] = {folder for folder, own in split if fnmatchcase(own, name)}
        return [folder for folder in self._folders if folder in self._known.marked[name]]

    async def _existing(self, paths: Sequence[str]) -> list[str]:
        if new := [path for path in paths if path not in self._known.exists]:
            kinds = await self._place.kinds(new)
            self._known.exists.update(zip(new, map(bool, kinds), strict=True))
        return [path for path in paths if self._known.exists[path]]

    async def _document(self, path: str) -> dict[str, Any]:
        if path not in self._known.documents:
            parse = json.loads if path.endswith(".json") else tomllib.loads
            try:
                data = await self._place.read(path, _MAX_MANIFEST_BYTES)
                self._known.documents[path] = dict(parse(data.decode("utf-8-sig")))
            except (ValueError, TypeError):
                self._known.documents[path] = {}  # The file's own tool will say what is wrong.
            except Failure as failure:
                if failure.reason != "unreadable":
                    raise
                self._known.documents[path] = {}
        document: dict[str, Any] = self._known.documents[path]
        return document
