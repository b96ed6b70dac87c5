"""What configuration files name: the files that they extend, and the folders that they read."""

import re
from collections.abc import Collection, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

from lspgate.api import Failure, Place
from lspgate.api.together import map_all
from lspgate_paths import folders_up, is_unicode
from lspgate_projects.settings_files import parse, read_text
from lspgate_projects.stamps import Stamps

_EXTENDS = {"extends", "extend", "references"}
_READS = {"paths", "include", "files", "typeRoots", "rootDirs", "imports", "references"}
_READS |= {"extraPaths", "stubPath", "extra-paths", "root", "mypy_path"}
_PATH_IN_TEXT = re.compile(r'"((?:\.\./|/)[^"\n]+)"|(?<![^\s=:,])((?:\.\./|/(?!/))[^\s:,]+)')
"""For files that are no tables, such as go.mod."""
_MAX_FILES = 10_000


@dataclass
class Named:
    """Serves one reading. Chains may form circles."""

    place: Place
    bases: dict[str, set[str]] = field(default_factory=dict)
    """Each extended file, also a missing one, with the names of the files that lead to it."""
    paths: dict[str, None] = field(default_factory=dict)
    """Where sources are read from. Some may not exist."""
    projects: dict[str, None] = field(default_factory=dict)
    """Other paths, which count only where they lead to a manifest."""
    stamps: Stamps = field(default_factory=Stamps)
    """Of the files that were read and that no journal covers."""
    _direct: dict[str, list[str]] = field(default_factory=dict)

    async def read(self, files: Iterable[str], covered: Collection[str]) -> None:
        starts = [path for path in files if is_unicode(path)]
        pending = starts
        while pending := [p for p in dict.fromkeys(pending) if p not in self._direct][:_MAX_FILES]:
            await self.stamps.add(self.place, [path for path in pending if path not in covered])
            await map_all(self._read, pending)
            pending = [base for path in pending for base in self._direct[path]]
        for start in starts:
            reached = list(self._direct.get(start, ()))
            for base in reached:
                self.bases.setdefault(base, set()).add(self.place.rules.name(start))
                reached += [more for more in self._direct.get(base, ()) if more not in reached]

    async def _read(self, path: str) -> None:
        rules, bases = self.place.rules, []
        folder, text = rules.parent(path), await read_text(self.place, path) or ""
        # A file of any name can be extended.
        table = parse(path if path.endswith(".toml") else ".json", text)
        sources = () if rules.name(path) == "package.json" else _strings(table, _READS)
        self.paths |= {rules.join(folder, name.partition("*")[0]): None for name in sources}
        others = _strings(table, {"path"}) if table else map("".join, _PATH_IN_TEXT.findall(text))
        self.projects |= {rules.join(folder, name): None for name in others if name.isprintable()}
        for name in _strings(table, _EXTENDS):
            with suppress(Failure):
                bases += await self._resolve(folder, name)
        self._direct[path] = bases

    async def _resolve(self, folder: str, name: str) -> list[str]:
        """The files that a name may stand for, with links resolved."""
        place, rules = self.place, self.place.rules
        own = rules.join(folder, name)
        is_path = name.startswith(".") or rules.is_absolute(name)
        above = () if is_path else folders_up(rules, rules.join(folder, "file"))
        stores = [rules.join(each, "node_modules") for each in above]
        starts = [own, *(rules.join(store, name) for store in stores)]
        tries = [p for at in starts for p in (at, f"{at}.json", rules.join(at, "tsconfig.json"))]
        if found := (await self._files(tries))[:1]:
            return [await place.real_path(found[0])]
        # A package's manifest can give its files other names.
        package = "/".join(name.split("/")[: 1 + name.startswith("@")])
        manifests = await self._files([rules.join(at, package, "package.json") for at in stores])
        for manifest in manifests[:1]:
            offered = re.findall(r'"([^"]+\.json)"', await read_text(place, manifest) or "")
            files = await self._files([rules.join(rules.parent(manifest), n) for n in offered])
            return [await place.real_path(path) for path in files]
        return [own] if name.endswith((".json", ".toml")) else [own, f"{own}.json"] * is_path

    async def _files(self, paths: list[str]) -> list[str]:
        kinds = await self.place.kinds(paths) if paths else []
        return [path for path, kind in zip(paths, kinds, strict=True) if kind == "file"]


def _strings(table: Any, keys: Collection[str]) -> Iterator[str]:
    """All that lie below one of these keys, at any depth."""
    pending = [(table, False)]
    for value, is_below in pending:
        if isinstance(value, dict):
            pending += [(item, is_below or key in keys) for key, item in value.items()]
        elif isinstance(value, list):
            pending += [(item, is_below) for item in value]
        elif is_below and isinstance(value, str) and value.isprintable():
            yield value
