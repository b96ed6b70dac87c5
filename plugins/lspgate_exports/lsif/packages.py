"""Which package and module a file belongs to, so that monikers meet across dumps."""

import json
import re
import tomllib
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from typing import Any, NamedTuple

from lspgate.api import Call, Failure
from lspgate_paths import folders_up


class Package(NamedTuple):
    name: str
    manager: str
    version: str | None = None


class Module(NamedTuple):
    name: str
    package: Package | None


def _go_module(text: str) -> dict[str, str]:
    return {"name": re.findall(r'^module\s+"?([^\s"]+)', text, re.MULTILINE)[0]}


_MANIFESTS: dict[str, tuple[str, str, Callable[[str], Any]]] = {
    # The manager, the extensions that it covers, and the table with `name` and `version`.
    "pyproject.toml": ("pip", r"\.pyi?$", lambda text: tomllib.loads(text)["project"]),
    "package.json": ("npm", r"\.([cm]?[jt]s|[jt]sx|vue|svelte)$", json.loads),
    "Cargo.toml": ("cargo", r"\.rs$", lambda text: tomllib.loads(text)["package"]),
    "go.mod": ("gomod", r"\.go$", _go_module),
}
_INSTALLED = {
    "npm": r"(?P<folder>.*/node_modules/(?P<name>(@[^/]+/)?[^/]+))/(?P<module>.+)",
    "pip": r".*/(site|dist)-packages/(?P<module>(?P<name>[^/.]+).*)",
    "python": r".*/(lib/python[\d.]+|typeshed[^/]*/([^/]+/)?stdlib|Lib)/(?P<module>.+\.pyi?)",
    "gomod": r".*/pkg/mod/(?P<name>[^@]+)@(?P<version>[^/]+)/(?P<module>.+)",
    "cargo": r".*/registry/src/[^/]+/(?P<name>[^/]+?)-(?P<version>\d+\.\d[^/]*)/(?P<module>.+)",
}
"""Where each manager puts what it installs."""
_NO_PART_OF_A_NAME = re.compile(r"^(src|dist|lib)/|(/__init__|/index|/mod)?(\.d)?\.\w+$")


class Packages:
    def __init__(self, call: Call) -> None:
        self._call = call
        self._manifests: dict[str, Package] = {}

    async def load(self, files: Sequence[str], foreign: Iterable[str]) -> None:
        """Read the manifests among `files`, and those of the npm packages that were used."""
        rules = self._call.place.rules
        paths = {path for path in files if rules.name(path) in _MANIFESTS}
        for path in foreign:
            if found := re.fullmatch(_INSTALLED["npm"], path.replace(rules.separator, "/")):
                paths.add(rules.join(found["folder"], "package.json"))
        for path in paths:
            manager, _, parse = _MANIFESTS[rules.name(path)]
            # A manifest that names no package only leaves monikers without one.
            with suppress(Failure, LookupError, TypeError, ValueError, AttributeError):
                table = parse((await self._call.read(await self._call.place.admit(path))).text)
                version = table.get("version") if isinstance(table.get("version"), str) else None
                self._manifests[path] = Package(str(table["name"]), manager, version)

    def own(self, path: str) -> Module:
        rules, root = self._call.place.rules, self._call.place.root
        names = [name for name, (_, covers, _) in _MANIFESTS.items() if re.search(covers, path)]
        for folder in folders_up(rules, path, self._call.place.boundary(path) or root):
            for name in names:
                if package := self._manifests.get(rules.join(folder, name)):
                    return _module(rules.relative(path, folder), package)
        return _module(rules.relative(path, root), None)

    def foreign(self, path: str) -> Module | None:
        """The module of a file that is not in the dump."""
        rules = self._call.place.rules
        for manager, pattern in _INSTALLED.items():
            if found := re.fullmatch(pattern, path.replace(rules.separator, "/")):
                parts = found.groupdict()
                package = Package(parts.get("name", "stdlib"), manager, parts.get("version"))
                if "folder" in parts:
                    manifest = rules.join(parts["folder"], "package.json")
                    package = self._manifests.get(manifest, package)
                return _module(parts["module"], package)
        return self.own(path) if rules.contains(self._call.place.root, path) else None


def _module(relative: str, package: Package | None) -> Module:
    name = _NO_PART_OF_A_NAME.sub("", relative)
    # Python's module names are unique as they stand. Elsewhere the package is part of the name.
    if package and package.manager not in ("pip", "python"):
        name = f"{package.name}/{name}"
    return Module(name, package)
