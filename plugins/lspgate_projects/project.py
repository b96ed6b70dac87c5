"""One project, as its manifest describes it."""

import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from typing import Any

from lspgate.api.globs import matcher
from lspgate_paths import PathRules

TSCONFIG = "tsconfig"
"""The checker of all servers that have `project_files`."""


@dataclass(frozen=True)
class Scope:
    """The files that a checker takes up when it is run with no arguments."""

    source: str
    """The file that says so."""
    include: tuple[str, ...]
    """Patterns as `anchored` gives them."""
    exclude: tuple[str, ...] = ()
    listed: Collection[str] = frozenset()
    """Files that count whatever the patterns say."""

    def __contains__(self, path: str) -> bool:
        plain = _plain(path)
        return path in self.listed or (
            matcher(self.include)(plain) and not matcher(self.exclude)(plain)
        )


@dataclass(frozen=True, eq=False)
class Project:
    manifest: str
    folder: str
    names: Collection[str] = ()
    """What others require it by: package names, or absolute paths."""
    needs: Collection[str] = ()
    """What it requires, in the same terms. A path may lie anywhere in the other project."""
    scopes: Mapping[str, Scope] = field(default_factory=dict)
    """For each checker that it configures, by the server's id or `TSCONFIG`."""
    parts: Collection[str] = ()
    """The manifests of projects that may hold files below its folder, in its place."""
    members: Scope | None = None
    """Where it is a workspace, the folders of the projects that one server serves."""
    fault: str | None = None
    """Why it could not be read."""
    is_broken: bool = False
    """Its own tools would refuse it too."""


def anchored(rules: PathRules, folder: str, patterns: Any) -> tuple[str, ...]:
    """A manifest's patterns, as lines of a .gitignore at the file system's root."""
    base = re.sub(r"[\[*?]", r"[\g<0>]", folder)
    return tuple(
        "!" * pattern.startswith("!") + "/" + _plain(rules.join(base, pattern.removeprefix("!")))
        for pattern in strings(patterns)
    )


def strings(value: Any) -> list[str]:
    """The texts in a list or among a table's keys, where a manifest may hold anything."""
    items = value if isinstance(value, list | dict) else [value]
    return [item for item in items if isinstance(item, str) and item and "\0" not in item]


def _plain(path: str) -> str:
    return path.replace("\\", "/").lstrip("/")
