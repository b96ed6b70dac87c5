"""Which parts of a tree are followed: all of its sources, and just enough of its packages."""

from __future__ import annotations

import os
from enum import Enum, auto

MAX_FILES = 500_000

UNTRACKED_FOLDERS = frozenset(
    {".git", ".hg", ".svn", ".jj", "__pycache__", ".cache", ".mypy_cache", ".pytest_cache"}
    | {".ruff_cache", ".hypothesis", ".tox", ".nox", ".gradle", ".npm", ".pnpm-store"}
)
"""Never looked into. Nor is a folder that holds a `CACHEDIR.TAG`, unless it is a virtualenv."""

PACKAGE_FOLDERS = frozenset({"node_modules", "site-packages", "dist-packages"})
"""Only their direct entries are tracked, and only to notice that packages changed."""

ENVIRONMENT_MARKS = frozenset({"pyvenv.cfg", "conda-meta"})
CACHE_MARK = "CACHEDIR.TAG"
MARKS = ENVIRONMENT_MARKS | {CACHE_MARK}
_INSTALL_RECORDS = (".package-lock.json", ".modules.yaml", ".yarn-integrity")
_NO_PACKAGES = (
    *("__pycache__", ".bin", ".cache", ".tmp", ".temp", ".vite", ".vue-global-types", ".astro"),
    *(".pnpm", ".bun", ".deno", ".store", ".ignored", ".svelte2tsx"),
)
"""How the names of caches and stores begin. Another hidden folder may hold generated code."""


def is_package(name: str, is_folder: bool) -> bool:
    """Tools keep caches among the packages, and those change no verdict."""
    if name.startswith(".") and not is_folder:
        return name in _INSTALL_RECORDS
    return not name.startswith(_NO_PACKAGES)


class Zone(Enum):
    SOURCE = auto()
    ENVIRONMENT = auto()
    """A virtualenv, or a folder on the way down to its packages."""
    PACKAGES = auto()
    CACHE = auto()


def zone_of_root(root: str) -> Zone:
    return Zone.PACKAGES if os.path.basename(root) in PACKAGE_FOLDERS else Zone.SOURCE


def zone_below(zone: Zone, name: str) -> Zone | None:
    """The zone of a subfolder, as far as its name tells; None if it is not entered."""
    if zone is Zone.CACHE or name in UNTRACKED_FOLDERS:
        return None
    if zone is Zone.PACKAGES:
        return zone if name.startswith("@") else None
    if name in PACKAGE_FOLDERS:
        return Zone.PACKAGES
    if zone is Zone.ENVIRONMENT:
        return zone if name.startswith(("lib", "Lib", "python", "pypy")) else None
    return zone


def zone_marked(zone: Zone, names: set[str], is_root: bool) -> Zone:
    """The zone of a folder, once the names in it are known."""
    marks = names & MARKS if zone is Zone.SOURCE else set()
    if is_root:  # After `python -m venv .`, a project is still a project.
        marks -= {"pyvenv.cfg", CACHE_MARK}
    return Zone.ENVIRONMENT if marks & ENVIRONMENT_MARKS else Zone.CACHE if marks else zone


def is_library(path: str) -> bool:
    """A shared node_modules or virtualenv is often a link. Other links could loop."""
    return os.path.basename(path) in PACKAGE_FOLDERS or os.path.exists(f"{path}/pyvenv.cfg")
