"""Walking a tree's folders, as far as their zones allow."""

import os
from collections.abc import Callable, Iterator

from lspgate.api.journal import too_many_files
from lspgate.tree.zones import MAX_FILES, Zone, is_library, is_package, zone_below, zone_marked


def walk(
    root: str, top: str, zone: Zone, enter: Callable[[str], None]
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
        zone = zone_marked(zone, {entry.name for entry in entries}, folder == root)
        if (seen := seen + len(entries)) > MAX_FILES:
            raise too_many_files(top)
        yield folder, zone, entries
        for entry in entries:
            linked = zone is Zone.SOURCE and entry.is_symlink() and is_library(entry.path)
            is_folder = linked or entry.is_dir(follow_symlinks=False)
            if is_folder and (below := zone_below(zone, entry.name)):
                pending.append((entry.path, below))


def is_installed(entry: os.DirEntry[str]) -> bool:
    return is_package(entry.name, entry.is_dir(follow_symlinks=False))
