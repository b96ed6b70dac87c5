"""What one server reads beside its tree's sources. A change to any of it needs a fresh process."""

import asyncio
import json
import re
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from fnmatch import translate

from lspgate.api import Call, Failure, Journal
from lspgate.api.journal import PACKAGE_FOLDERS, is_package
from lspgate.api.together import all_of
from lspgate_paths import deepest_root, folders_up, is_unicode
from lspgate_projects.named_files import Named
from lspgate_projects.settings_files import read_text
from lspgate_servers.catalog.launch import Launch
from lspgate_servers.catalog.records import catalog_of

_MAX_FOLDERS = 32
"""Each has a journal, and the kernel allows a user few of those."""
_SITE_PACKAGES = "import json, site; print(json.dumps([*site.getsitepackages(), site.USER_SITE]))"
_HIDDEN_PACKAGE = re.compile(r"""from\s*["'](\.\w[\w-]*)""")
_MAX_STUB_BYTES = 4096


@dataclass
class _Folder:
    journal: Journal
    cursor: int
    endings: tuple[str, ...] | None
    """Of the files that count. None for all code."""


class Outside:
    def __init__(self, call: Call, launch: Launch, journal: Journal) -> None:
        self._place, self._launch, self._journal = call.place, launch, journal
        self._names = re.compile("|".join(map(translate, launch.record.restart_on)) or "$")
        self._named = Named(call.place)
        self._folders: dict[str, _Folder] = {}
        self._has_changed = False

    def configures(self, path: str) -> bool:
        return path in self._named.bases or bool(self._names.match(self._place.rules.name(path)))

    async def has_changed(self, call: Call) -> bool:
        """Once true it stays so."""
        for folder in list(self._folders.values()):
            self._has_changed = self._has_changed or await self._differs(call, folder)
        return self._has_changed or await self._named.stamps.differ(call)

    async def _differs(self, call: Call, folder: _Folder) -> bool:
        journal, rules = folder.journal, call.place.rules
        try:
            if await call.journal(journal.root) is not journal:
                return True
        except Failure as failure:
            if failure.reason not in ("unavailable", "not-authorized"):
                raise
            return True  # It is gone.
        if journal.cursor == folder.cursor:
            return False
        changes, is_code = journal.since(folder.cursor), catalog_of(call.config).is_code
        if changes is None or journal.packages_cursor > folder.cursor:
            return True
        folder.cursor = journal.cursor
        if folder.endings is not None:
            return any(path.endswith(folder.endings) for path in changes)
        beyond = (path for path in changes if not rules.contains(self._journal.root, path))
        return any(is_code(rules.name(path)) or self.configures(path) for path in beyond)

    def release(self) -> None:
        for folder in self._folders.values():
            folder.journal.subscribers.discard(self)

    async def find(self) -> None:
        rules, tree, record = self._place.rules, self._journal, self._launch.record
        names = [pattern.replace("*", "") for pattern in record.restart_on]
        above = [rules.join(at, name) for at in folders_up(rules, tree.root) for name in names]
        own = [path for path in tree.files if self.configures(path) and self._concerns(path)]
        await self._named.read([*own, *await self._of_kind("file", above)], tree.files)
        journals = [tree]
        for folder in await self._package_folders():
            journals += await self._watch(folder, ())
        for journal in journals:
            if journal is not tree and self._folders[journal.root].endings is None:
                manifests = (rules.join(journal.root, name) for name in names)
                await self._named.read(journal.files.intersection(manifests), journal.files)
            for folder in sorted({*await self._named_folders(names), *await self._linked(journal)}):
                journals += await self._watch(folder, None)

    def _concerns(self, path: str) -> bool:
        rules, root = self._place.rules, self._launch.root
        return rules.contains(root, path) or rules.contains(rules.parent(path), root)

    async def _package_folders(self) -> list[str]:
        """Packages can also be installed outside the tree: in an environment, or above it."""
        place, values, found = self._place, self._launch.values, []
        if "venv" in values:
            found = [await place.real_path(values["venv"])]
        elif "python" in values and place.on_host:
            with suppress(Failure, TimeoutError, ValueError):
                async with asyncio.timeout(5):
                    argv = [values["python"], "-I", "-c", _SITE_PACKAGES]
                    found = json.loads((await place.run(argv, self._launch.root)).stdout)
        elif self._reads_npm and place.on_host:
            above = folders_up(place.rules, self._journal.root)
            found = [place.rules.join(folder, "node_modules") for folder in above]
        return await self._of_kind("folder", self._beyond(found))

    async def _named_folders(self, manifests: Sequence[str]) -> list[str]:
        """Those outside the tree that the files read since the last time name."""
        rules, named = self._place.rules, self._named
        beyond, others = self._beyond(named.paths), self._beyond(named.projects)
        named.paths, named.projects = {}, {}
        marks = [rules.join(folder, name) for folder in others for name in manifests]
        beyond += map(rules.parent, await self._of_kind("file", marks))
        files = await self._of_kind("file", beyond)
        sources = [p for p in files if p.endswith(tuple(self._launch.record.extensions))]
        await self._named.stamps.add(self._place, sources)
        folders = [*await self._of_kind("folder", beyond), *map(rules.parent, sources)]
        # A folder above the tree may hold anything, as a home folder does.
        return [folder for folder in folders if not rules.contains(folder, self._journal.root)]

    async def _linked(self, journal: Journal) -> list[str]:
        """The folders outside the tree that a journal's packages lead to."""
        place, rules, targets = self._place, self._place.rules, []
        entries = sorted(filter(is_unicode, journal.packages), key=len, reverse=True)
        if "python" in self._launch.values:
            venv = self._launch.values.get("venv", "") if journal is self._journal else journal.root
            for path in (p for p in entries if p.endswith(".pth") and venv and p.startswith(venv)):
                lines = (await read_text(place, path) or "").splitlines()
                lines = [line for line in lines if line and not line.startswith(("#", "import "))]
                targets += [rules.join(rules.parent(path), line.rstrip()) for line in lines]
        elif self._reads_npm:
            entries = [path for path in entries if _npm_name(path)]
            # A monorepo links each package into many folders.
            links = {_npm_name(p): p for p in entries if journal.packages[p]}
            targets = await all_of([place.real_path(link) for link in links.values()])
            await self._watch_generated([p for p in entries if not journal.packages[p]], targets)
            return await self._of_kind(
                "folder", self._beyond(t for t in targets if not _npm_name(t))
            )
        folders = await self._of_kind("folder", targets)
        # A server drops a folder that is missing when it starts.
        await self._named.stamps.add(place, {*targets} - {*folders})
        real = await all_of([place.real_path(folder) for folder in folders])
        return [
            f for f in self._beyond(real) if place.on_host or rules.name(f) not in PACKAGE_FOLDERS
        ]

    async def _watch_generated(self, entries: Sequence[str], targets: Sequence[str]) -> None:
        """What no installer put into node_modules: a hidden folder, or one with no manifest."""
        place, rules = self._place, self._place.rules
        names = {path: rules.name(path) for path in entries}
        entries = [p for p, name in names.items() if name[0] != "@" and is_package(name, True)]
        manifests = {rules.join(p, "package.json"): p for p in entries if names[p][0] != "."}
        installed = {manifests[path] for path in await self._of_kind("file", list(manifests))}
        found = await self._of_kind("folder", [path for path in entries if path not in installed])
        # In pnpm's store it lies beside the package that passes it on.
        stored = [target for target in targets if _npm_name(target)]
        stubs = [read_text(place, rules.join(at, "index.d.ts"), _MAX_STUB_BYTES) for at in stored]
        for target, stub in zip(stored, await all_of(stubs), strict=True):
            store = target.removesuffix(_npm_name(target))
            hidden = [rules.join(store, name) for name in _HIDDEN_PACKAGE.findall(stub or "")]
            await self._named.stamps.add(place, hidden)
            found += await self._of_kind("folder", hidden)
        for folder in found:
            await self._watch(
                await place.real_path(folder), (".ts", ".mts", ".cts", "package.json")
            )

    async def _watch(self, folder: str, endings: tuple[str, ...] | None) -> list[Journal]:
        """Its journal, unless it has been seen or cannot be watched."""
        whole = [root for root, known in self._folders.items() if known.endings is None]
        is_seen = folder in self._folders or (
            endings is None and deepest_root(self._place.rules, folder, whole)
        )
        if not is_seen and len(self._folders) < _MAX_FOLDERS:
            with suppress(Failure):
                journal = await self._place.journal(folder)
                journal.subscribers.add(self)
                self._folders[folder] = _Folder(journal, journal.cursor, endings)
                return [journal]
        return []

    @property
    def _reads_npm(self) -> bool:
        record = self._launch.record
        return bool(record.package) or "package.json" in record.restart_on

    def _beyond(self, paths: Iterable[str]) -> list[str]:
        return [path for path in paths if not self._place.rules.contains(self._journal.root, path)]

    async def _of_kind(self, wanted: str, paths: Sequence[str]) -> list[str]:
        kinds = await self._place.kinds(paths) if paths else []
        return [path for path, kind in zip(paths, kinds, strict=True) if kind == wanted]


def _npm_name(path: str) -> str:
    """What follows the last `node_modules`. Empty for a path that has none."""
    _, store, rest = path.rpartition("node_modules")
    return rest[1:] if store else ""
