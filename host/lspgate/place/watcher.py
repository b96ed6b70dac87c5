"""Keeping a tree's journal from inotify's events."""

import os
from collections.abc import Iterable

from lspgate.api import Failure, Journal
from lspgate.place.walk import is_installed, walk
from lspgate.system.events import Event, FolderEvents
from lspgate.system.paths import HOST
from lspgate.tree.listing import Signature, identity, signature
from lspgate.tree.zones import (
    CACHE_MARK,
    MARKS,
    Zone,
    is_library,
    is_package,
    zone_below,
    zone_of_root,
)


class Watcher:
    def __init__(self, root: str) -> None:
        """Blocks while it lists the tree. Raises OSError when the kernel has no watches left."""
        self.journal = Journal(root)
        self._events = FolderEvents()
        self._folders: dict[int, dict[str, Zone]] = {}
        self._watches: dict[str, int] = {}
        self._children: dict[str, set[str]] = {}
        """What each folder has had in it, so that dropping one costs only its own size."""
        self._links: dict[str, str] = {}
        self._outside: dict[str, Signature | None] = {}
        """Links to files beyond the tree, which no watch covers."""
        try:
            self._identity = identity(root)
            self.journal.files = set(self._add(root, zone_of_root(root)))
        except BaseException:
            self._events.close()
            raise

    async def refresh(self) -> bool:
        """Bring the journal up to date. False when changes may have been missed."""
        # Reading between calls too keeps a build from overflowing the queue.
        self._events.when_readable(self._drain)
        self._drain()
        for link, old in self._outside.items():
            self._outside[link] = new = _signature(link)
            if new != old:
                self.journal.record(link, exists=new is not None)
        return not self._events.closed and self._identity == identity(self.journal.root)

    def close(self) -> None:
        self._events.close()

    def _drain(self) -> None:
        touched: dict[str, None] = {}
        try:
            for event in self._events.read():
                folders = self._folders.get(event.watch, {})
                if event.kind == "unwatched":
                    self._folders.pop(event.watch, None)
                    if self.journal.root in folders:
                        return self.close()
                elif event.kind == "overflow":
                    return self.close()
                elif event.name:
                    for folder, zone in list(folders.items()):
                        paths = self._handle(folder, zone, event)
                        touched |= dict.fromkeys(paths)
                        # It may be back by now, but a server may have missed it meanwhile.
                        for path in paths if event.kind == "left" else ():
                            self.journal.record(path, exists=False)
        except (OSError, Failure):
            return self.close()
        for path in touched:
            self.journal.record(path, exists=os.path.isfile(path))
            for link in [link for link, target in self._links.items() if target == path]:
                self.journal.record(link, exists=os.path.isfile(link))
        return None

    def _handle(self, folder: str, zone: Zone, event: Event) -> list[str]:
        """Adjust the watches to one event, and return the files that it may have changed."""
        name, moved = event.name, event.kind != "changed"
        path = os.path.join(folder, name)
        if zone is Zone.PACKAGES and is_package(name, event.is_folder):
            if moved or not event.is_folder:
                self.journal.record_packages()
            if event.kind == "arrived":
                self.journal.packages[path] = os.path.islink(path)
        if moved and zone is not Zone.PACKAGES and name in MARKS:
            if name != CACHE_MARK:
                self.journal.record_packages()
            return [*self._drop(folder), *self._add(folder, Zone.SOURCE)]
        files = [path] if zone is Zone.SOURCE else []
        if moved and (path in self._links or (event.is_folder and event.kind == "left")):
            files += self._drop(path)
        if event.kind == "left":
            self._children.get(folder, set()).discard(path)
        if event.kind == "arrived":
            self._children.setdefault(folder, set()).add(path)
            is_link = zone is Zone.SOURCE and os.path.islink(path)
            if is_link:
                self._note_link(path)
                if os.path.isdir(path):
                    self.journal.record_packages()  # Whole modules appeared, and no event says so.
            below = zone_below(zone, name)
            if below and (event.is_folder or (is_link and is_library(path))):
                files += self._add(path, below, arrived=True)
        return files

    def _add(self, top: str, zone: Zone, arrived: bool = False) -> Iterable[str]:
        watches: dict[str, int] = {}

        def watch(folder: str) -> None:
            watches[folder] = self._events.watch(folder)

        files = []
        for folder, found, entries in walk(self.journal.root, top, zone, watch):
            self._folders.setdefault(watches[folder], {})[folder] = found
            self._watches[folder] = watches[folder]
            kept = (e for e in entries if found is Zone.SOURCE or e.is_dir(follow_symlinks=False))
            self._children[folder] = {entry.path for entry in kept}
            if found is Zone.SOURCE:
                files += [entry.path for entry in entries if _is_file(entry)]
                for entry in entries:
                    if entry.is_symlink():
                        self._note_link(entry.path)
            elif found is not Zone.CACHE:
                if is_library(folder):
                    self.journal.libraries.add(folder)
                if found is Zone.PACKAGES:
                    self.journal.packages |= {entry.path: entry.is_symlink() for entry in entries}
                if arrived and any(map(is_installed, entries)):
                    self.journal.record_packages()
        return files

    def _drop(self, top: str) -> list[str]:
        """Forget a folder or link and all below it. Returns the files that were there."""
        below = [top]
        for path in below:
            below += self._children.pop(path, ())
            if self._links.pop(path, None) is not None:
                self._outside.pop(path, None)
                self.journal.record_link(path, exists=False)
                if path not in self.journal.files:
                    self.journal.record_packages()  # Whole modules went, and no event says so.
            descriptor = self._watches.pop(path, -1)
            folders = self._folders.get(descriptor, {})
            if folders.pop(path, None) in (Zone.PACKAGES, Zone.ENVIRONMENT):
                self.journal.record_packages()
            if not folders and self._folders.pop(descriptor, None) is not None:
                self._events.unwatch(descriptor)
        return [path for path in below[1:] if path in self.journal.files]

    def _note_link(self, link: str) -> None:
        self._links[link] = target = os.path.realpath(link)
        self.journal.record_link(link)
        if not HOST.contains(self.journal.root, target) and not os.path.isdir(target):
            self._outside[link] = _signature(link)


def _is_file(entry: os.DirEntry[str]) -> bool:
    return os.path.isfile(entry.path) if entry.is_symlink() else entry.is_file()


def _signature(path: str) -> Signature | None:
    try:
        return signature(os.stat(path))
    except OSError:
        return None
