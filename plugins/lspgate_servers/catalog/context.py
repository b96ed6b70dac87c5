"""What lies above a folder: markers, a tool's configuration, a virtualenv, npm packages."""

import asyncio
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase
from typing import Any

from lspgate.api import Completed, Journal, Place
from lspgate.api.nested import value_at
from lspgate_paths import WINDOWS, folders_up, nearest_root
from lspgate_projects.asking import Answers
from lspgate_projects.compile_flags import DATABASE, build_folder
from lspgate_projects.environments import NAMES, PythonEnvironment, Search
from lspgate_projects.model import ProjectCache
from lspgate_projects.settings_files import parse, read_text
from lspgate_servers.catalog.installs import Installed, read_installs
from lspgate_servers.catalog.records import ServerRecord

_PROBE_SECONDS = 15


@dataclass(frozen=True)
class NpmPackage:
    folder: str
    version: str


class Findings:
    """Answers about a place's files, each fetched once."""

    def __init__(
        self,
        answers: Answers | None = None,
        projects: ProjectCache | None = None,
        *,
        is_trusted: bool = False,
    ) -> None:
        self.answers = answers or Answers()
        self.projects = projects or ProjectCache()
        self.is_trusted = is_trusted
        self.environments: dict[str, PythonEnvironment] = {}
        self.exists: dict[str, bool] = {}
        self.documents: dict[str, Any] = {}
        self.programs: dict[tuple[Any, ...], dict[str, str]] = {}
        self.marked: dict[str, set[str]] = {}
        self.installs: dict[str, Installed | None] = {}
        self.probes: dict[tuple[str, ...], Completed] = {}

    def forget_programs(self) -> None:
        for found in (self.environments, self.programs, self.installs, self.probes):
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
        usual = ("node_modules/.bin", *NAMES)
        await self._existing([self._join(f, n) for n in {*usual, *names} for f in self._folders])

    async def root(self, record: ServerRecord) -> str:
        """By the manifests, or else the nearest folder with a marker."""
        rules = self._place.rules
        # A checker that is no language server reads its configuration where it is started.
        if record.launcher or not (record.adapter or record.check):
            if not self._place.searches_markers:
                return self.tree
            # All files of a folder share their servers.
            anyone = self._join(rules.parent(self._file), "file")
            shares = record.language != "python" or bool(await self.venv())
            projects = self._known.projects.of(self._place, self._journal)
            if root := await projects.root(anyone, record, shares=shares):
                return root
        marked = await self._signed(record.workspace_markers)
        marked = marked or await self._signed(record.root_markers)
        return nearest_root(rules, self._file, self.tree, marked.__contains__)

    async def untrusted(self, wrappers: Sequence[str]) -> str | None:
        """The first of these programs that the project ships, unless it is trusted."""
        shipped = [
            name for name in wrappers if not self._known.is_trusted and await self.has([name])
        ]
        return next(iter(shipped), None)

    async def has(self, signs: Sequence[str]) -> bool:
        return bool(await self._signed(signs))

    async def nearest(self, names: Sequence[str]) -> str | None:
        """The nearest folder that holds one of these."""
        await self._existing([self._join(f, name) for name in names for f in self._folders])
        marked = await self._signed(names)
        return next((folder for folder in self._folders if folder in marked), None)

    def above(self, folder: str) -> "ProjectContext":
        """As for a file directly in another folder of the tree."""
        return ProjectContext(self._place, self._journal, self._join(folder, "file"), self._known)

    def folders_with(self, extensions: Sequence[str]) -> dict[str, set[str]]:
        """For each extension, the folders of the tree that hold such a file."""
        marked = self._known.marked
        if new := tuple(ending for ending in extensions if f"*{ending}" not in marked):
            paths = [path for path in self._journal.files if path.endswith(new)]
            for ending in new:
                own = (path for path in paths if path.endswith(ending))
                marked[f"*{ending}"] = set(map(self._place.rules.parent, own))
        return {ending: marked[f"*{ending}"] for ending in extensions}

    async def build_folder(self) -> str | None:
        """The folder of the file's compile_commands.json, where clangd would not find it."""
        known = self.folders_with([DATABASE])[DATABASE]
        return await build_folder(self._place, self.tree, self._file, known)

    async def venv(self) -> str | None:
        """The folder of the project's Python environment, or else of the caller's."""
        return (await self.environment()).folder

    async def environment(self) -> PythonEnvironment:
        known, folder = self._known, self._place.rules.parent(self._file)
        if folder not in known.environments:
            ways = (self._existing, self._document, self._on_path)
            search = Search(self._place, self._folders, *ways, known.answers, known.is_trusted)
            known.environments[folder] = await search.run()
        return known.environments[folder]

    def scripts(self, venv: str) -> str:
        return self._join(venv, "Scripts" if self._place.rules is WINDOWS else "bin")

    async def which(self, names: Sequence[str], last: Sequence[str]) -> dict[str, str]:
        """The project's own programs come first, then the caller's, then those in `last`."""
        venv = await self.venv()
        first = [
            self._join(f, "node_modules/.bin") for f in await self._holding("node_modules/.bin")
        ]
        first += [self.scripts(venv)] if venv else []
        return await self._on_path(names, first, last)

    async def _on_path(
        self, names: Sequence[str], first: Sequence[str] = (), last: Sequence[str] = ()
    ) -> dict[str, str]:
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

    async def probe(
        self, argv: Sequence[str], root: str, env: Mapping[str, str], path: Sequence[str]
    ) -> Completed:
        key = (root, *argv)
        if key not in self._known.probes:
            try:
                async with asyncio.timeout(_PROBE_SECONDS):
                    self._known.probes[key] = await self._place.run(argv, root, env, path)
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
                document = await self._document(self._join(folder, name)) if table else {}
                if value_at(document, table) is not None:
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
            self._known.documents[path] = (
                parse(path, await read_text(self._place, path) or "") or {}
            )
        document: dict[str, Any] = self._known.documents[path]
        return document
