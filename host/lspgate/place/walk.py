"""Walking a tree: all of its sources, and just enough of its installed packages."""

import os
from collections.abc import Callable, Iterator
from enum import Enum, auto

from lspgate.api.journal import (
    CACHE_MARK,
    ENVIRONMENT_MARKS,
    MAX_FILES,
    PACKAGE_FOLDERS,
    UNTRACKED_FOLDERS,
    is_package,
    too_many_files,
)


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
        return zone if name.startswith(("lib", "python", "pypy")) else None
    return zone


def walk(
    root: str, top: str, zone: Zone, enter: Callable[[str], None] = lambda _: None
) -> Iterator[tuple[str, Zone, list[os.DirEntry[str]]]]:
    """Each folder from `top` down, with its zone and entries. `enter` runs before its listing."""
    pending, seen = [(top, zone)], 0
    while pending:
        folder, zone = pending.pop()
        try:
            enter(folder)
            with os.scandir(folder) as listing:
                entries = list(listing)
        except (FileNotFoundError, NotADirectoryError, PermissionError):
            continue
        if zone is Zone.SOURCE:
            names = {entry.name for entry in entries}
            if folder == root:  # After `python -m venv .`, a project is still a project.
                names -= {"pyvenv.cfg", CACHE_MARK}
            if names & ENVIRONMENT_MARKS:
                zone = Zone.ENVIRONMENT
            elif CACHE_MARK in names:
                zone = Zone.CACHE
        if (seen := seen + len(entries)) > MAX_FILES:
            raise too_many_files(top)
        yield folder, zone, entries
        for entry in entries:
            linked = zone is Zone.SOURCE and entry.is_symlink() and is_library(entry.path)
            is_folder = linked or entry.is_dir(follow_symlinks=False)
            if is_folder and (below := zone_below(zone, entry.name)):
                pending.append((entry.path, below))


def is_library(path: str) -> bool:
    """A shared node_modules or virtualenv is often a link. Other links could loop."""
    return os.path.basename(path) in PACKAGE_FOLDERS or os.path.exists(f"{path}/pyvenv.cfg")


def is_installed(entry: os.DirEntry[str]) -> bool:
    return is_package(entry.name, entry.is_dir(follow_symlinks=False))
