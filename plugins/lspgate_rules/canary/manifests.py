"""The names of the dependencies in manifests and lock files."""

import json
import re
import tomllib
from collections.abc import Callable, Iterable, Iterator
from typing import Any

from lspgate.api.nested import table
from lspgate_rules.document import Document
from lspgate_rules.linear import regex

Reader = Callable[[str], Iterable[str]]

_REQUIREMENT = re.compile(r"\s*([A-Za-z0-9][\w.-]*)\s*(?:$|[\[(<>=!~;@#\\])")
_NPM_ALIAS = re.compile(r"npm:(@?[^@]+)")
_NPM_TABLES = ("dependencies", "devDependencies", "optionalDependencies", "peerDependencies")
_CARGO_TABLES = ("dependencies", "dev-dependencies", "build-dependencies")


def _requirements(lines: Any) -> Iterator[str]:
    for line in lines if isinstance(lines, list) else ():
        if isinstance(line, str) and (match := _REQUIREMENT.match(line)):
            yield match[1]


def _package_json(text: str) -> Iterator[str]:
    top = json.loads(text)
    for key in (*_NPM_TABLES, "require", "require-dev"):
        for name, wanted in table(top, key).items():
            alias = _NPM_ALIAS.match(str(wanted))
            yield alias[1] if alias else name


def _package_lock(text: str) -> Iterator[str]:
    top = json.loads(text)
    for path, entry in table(top, "packages").items():
        if "node_modules/" in path:
            yield str(table(entry).get("name") or path.rpartition("node_modules/")[2])
    nested = [] if "packages" in table(top) else [top]
    for entry in nested:
        yield from table(entry, "dependencies")
        nested += table(entry, "dependencies").values()


def _pyproject(text: str) -> Iterator[str]:
    top = tomllib.loads(text)
    for lines in (
        table(top, "project").get("dependencies"),
        table(top, "build-system").get("requires"),
        table(top, "tool", "uv").get("dev-dependencies"),
        *table(top, "project", "optional-dependencies").values(),
        *table(top, "dependency-groups").values(),
    ):
        yield from _requirements(lines)
    poetry = table(top, "tool", "poetry")
    for group in (poetry, *table(poetry, "group").values()):
        yield from (*table(group, "dependencies"), *table(group, "dev-dependencies"))


def _cargo(text: str) -> Iterator[str]:
    top = tomllib.loads(text)
    for part in (top, table(top, "workspace"), *table(top, "target").values()):
        for key in _CARGO_TABLES:
            for name, entry in table(part, key).items():
                yield str(table(entry).get("package", name))


def _keys(parse: Callable[[str], Any], *tables: str) -> Reader:
    return lambda text: [name for key in tables for name in table(parse(text), key)]


def _lines(pattern: str) -> Reader:
    """For formats in which one kind of line names a package."""
    expression = regex(pattern)
    return lambda text: (match[1] for match in expression.finditer(text))


_GO_NOT_REQUIRED = regex(r"^(?:exclude|replace|retract) \([^)]*\)")
_go_modules = _lines(r"^(?:require)?[ \t]+(\S+) v\d")
_locked_in_toml = _lines(r'^\[\[packages?\]\]\nname = "([^"]+)"')

_READERS: dict[str, Reader] = {
    "package.json": _package_json,
    "package-lock.json": _package_lock,
    "npm-shrinkwrap.json": _package_lock,
    "yarn.lock": _lines(r'^"?(@?[^@\s"#]+)@'),
    "pnpm-lock.yaml": _lines(r"^  '?/?(@?[^@\s':]+)@\d"),
    "bun.lock": _lines(r'^    "[^"]+": \["(@?[^@"]+)@'),
    "pyproject.toml": _pyproject,
    "Pipfile": _keys(tomllib.loads, "packages", "dev-packages"),
    "Pipfile.lock": _keys(json.loads, "default", "develop"),
    "uv.lock": _locked_in_toml,
    "poetry.lock": _locked_in_toml,
    "pdm.lock": _locked_in_toml,
    "pylock.toml": _locked_in_toml,
    "Cargo.toml": _cargo,
    "Cargo.lock": _locked_in_toml,
    "go.mod": lambda text: _go_modules(_GO_NOT_REQUIRED.sub("", text)),
    "Gemfile": _lines(r"""^[ \t]*gem[ (]+["']([^"']+)"""),
    "Gemfile.lock": _lines(r"^    (\S+) \(\d"),
    "composer.json": _package_json,
    "composer.lock": _lines(r'^ {12}"name": "([^"/]+/[^"]+)"'),
}
_REQUIREMENTS_FILE = re.compile(
    r"(^|/)([\w.-]*requirements[\w.-]*|requirements/[\w.-]+)\.(txt|in)$"
)


def reader_for(document: Document) -> Reader | None:
    """A reader raises `ValueError` for a file that does not parse."""
    if _REQUIREMENTS_FILE.search(document.name):
        return lambda text: _requirements(text.split("\n"))
    return _READERS.get(document.basename)
