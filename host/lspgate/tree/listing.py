"""A tree as it was last seen, and how it differs now.

An event only says where to look. So events may be merged, repeated or of the wrong kind, and a
scan is no more than a look at the root.
"""

from __future__ import annotations

import hashlib
import os
import stat
import time
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass, field
from typing import NamedTuple

from lspgate.tree.zones import (
    MARKS,
    MAX_FILES,
    Zone,
    is_library,
    is_package,
    zone_below,
    zone_marked,
    zone_of_root,
)

_COARSEST_CLOCK_NS = 2_000_000_000
_MAX_HASHED_BYTES = 8 * 2**20
_NAME_SURROGATE = 0x20000000
"""On Windows, the bit of a reparse tag that makes it a link, as a junction is."""


class Signature(NamedTuple):
    size: int
    modified: int
    changed: int
    inode: int


def signature(status: os.stat_result) -> Signature:
    return Signature(status.st_size, status.st_mtime_ns, status.st_ctime_ns, status.st_ino)


def identity(folder: str) -> tuple[int, int] | None:
    try:
        status = os.stat(folder)
    except OSError:
        return None
    return status.st_dev, status.st_ino


def read_small(path: str, limit: int) -> bytes | None:
    """It never waits, even where a FIFO has taken the file's place."""
    flags = os.O_RDONLY | getattr(os, "O_NONBLOCK", 0) | getattr(os, "O_BINARY", 0)
    with suppress(OSError), open(os.open(path, flags), "rb") as stream:
        return stream.read() if os.fstat(stream.fileno()).st_size <= limit else None
    return None


class TooManyFiles(Exception):
    """The listing that raised it is of no more use."""


@dataclass
class Difference:
    is_first: bool = False
    files: dict[str, bool] = field(default_factory=dict)
    """The sources that changed, and whether each exists."""
    links: dict[str, bool] = field(default_factory=dict)
    packages: dict[str, bool] = field(default_factory=dict)
    """Those that came, and whether each is a link."""
    libraries: list[str] = field(default_factory=list)
    has_other_packages: bool = False
    oldest: int | None = None
    """The time of the earliest change in place, among those that events should tell of."""


class _Entry(NamedTuple):
    file: Signature | None = None
    link: tuple[str, bool] | None = None
    """Its text, and whether it leads to a folder."""
    package: tuple[bool, tuple[int, ...]] | None = None
    """Whether it is a link, and numbers that change when it is replaced."""


class _Folder(NamedTuple):
    zone: Zone
    names: set[str]
    is_library: bool


_NOTHING = _Entry()


class Listing:
    def __init__(self, root: str, hears: Callable[[str], bool]) -> None:
        """`hears` is asked before a folder is listed: will events tell of what happens in it?"""
        self.root = root
        self.folders: dict[str, _Folder] = {}
        self.unheard: set[str] = set()
        """What can change without an event, and so is looked at every time."""
        self._hears = hears
        self._entries: dict[str, _Entry] = {}
        self._digests: dict[str, bytes | None] = {}
        """Of the files so new that another write could leave their times the same."""
        self._found = Difference(is_first=True)

    def update(self, named: Iterable[str] = (), doubted: Iterable[str] = ()) -> Difference:
        """Look at the paths that events have `named`, and at the `doubted`, with all below them."""
        self._named, self._young = set(named), time.time_ns() - _COARSEST_CLOCK_NS
        wanted = {*self._named, *doubted, *self.unheard}
        is_whole = self._found.is_first or self.root in wanted
        # Folders come before what is in them, since the last is taken first.
        self._pending = [self.root] if is_whole else sorted(self._tops(wanted), reverse=True)
        seen = set()
        while self._pending:
            path = self._pending.pop()
            if path not in seen:
                seen.add(path)
                self._enter(path, zone_of_root(path) if path == self.root else self._examine(path))
                if len(self._entries) + len(self.folders) > MAX_FILES:
                    raise TooManyFiles
        found, self._found = self._found, Difference()
        return found

    def _tops(self, paths: Iterable[str]) -> set[str]:
        """The entries of known folders that hold these paths."""
        tops, strange = set(), set()
        for path in paths:
            folder, name = os.path.split(path)
            while name and folder not in self.folders:
                folder, name = os.path.split(folder)
            if not name:
                return {self.root}
            if name in self.folders[folder].names:
                tops.add(os.path.join(folder, name))
            else:
                strange.add((folder, name))
        # Only its folder knows how a new name is spelled, and which old one it stands for.
        for folder in {folder for folder, _ in strange}:
            known, names = self.folders[folder].names, _names(folder) or set()
            tops.update(os.path.join(folder, name) for name in known ^ names)
            self.folders[folder] = self.folders[folder]._replace(names=names)
        for folder, name in strange:
            if name not in self.folders[folder].names and os.path.lexists(f"{folder}/{name}"):
                tops.add(folder)  # It is another letter case, Unicode form or short name.
        return tops | {os.path.dirname(top) for top in tops if os.path.basename(top) in MARKS}

    def _enter(self, path: str, zone: Zone | None) -> None:
        """List a folder, or with no zone forget it. All that is or was in it is looked at next."""
        old, new = self.folders.pop(path, None), None
        if zone is not None:
            is_heard, names = self._hears(path), _names(path)
            if path == self.root:
                self.unheard.discard(path)
            if not is_heard or names is None:
                self.unheard.add(path)
            zone = zone_marked(zone, names or set(), path == self.root)
            library = zone is not Zone.SOURCE and is_library(path)
            new = self.folders[path] = _Folder(zone, names or set(), library)
        if bool(old and old.is_library) != bool(new and new.is_library):
            self._found.has_other_packages = True
            self._found.libraries += [path] if new and new.is_library else []
        if old or new:
            start = os.path.join(path, "")
            self._pending += {start + name for each in (old, new) if each for name in each.names}

    def _examine(self, path: str) -> Zone | None:
        """Note how one entry differs. Returns its zone, if it is a folder to be entered."""
        above, _, name = path.rpartition(os.sep)
        folder = self.folders.get(above) or self.folders.get(above + os.sep)
        entry, below, was_heard = _NOTHING, None, path not in self.unheard
        self.unheard.discard(path)
        if folder and name in folder.names:
            try:
                entry, below = self._read(path, name, folder.zone)
            except (FileNotFoundError, NotADirectoryError):
                folder.names.remove(name)
            except OSError:
                self.unheard.add(path)
        old, found, is_named = self._entries.pop(path, _NOTHING), self._found, path in self._named
        if entry is not _NOTHING:
            self._entries[path] = entry
        if self._is_rewritten(path, entry.file, is_named) or old.file != entry.file:
            found.files[path] = entry.file is not None
            then, now = old.file, entry.file
            if (
                was_heard
                and then
                and now
                and then.inode == now.inode
                and then.changed < now.changed
            ):
                found.oldest = min(found.oldest or now.changed, now.changed)
        if old.link != entry.link:
            found.links[path] = entry.link is not None
            # A link to a folder brings or takes whole modules.
            found.has_other_packages |= any(link[1] for link in (old.link, entry.link) if link)
        if old.package != entry.package or (is_named and entry.package):
            found.has_other_packages = True
            found.packages.update({path: entry.package[0]} if entry.package else {})
        return below

    def _read(self, path: str, name: str, zone: Zone) -> tuple[_Entry, Zone | None]:
        # A folder's own listing would be quicker, but Windows keeps the sizes in it up lazily.
        status = os.lstat(path)
        tag = getattr(status, "st_reparse_tag", 0)
        is_link = stat.S_ISLNK(status.st_mode) or bool(tag & _NAME_SURROGATE)
        is_folder = stat.S_ISDIR(status.st_mode) and not is_link
        below = zone_below(zone, name) if is_folder else None
        if zone is Zone.PACKAGES and is_package(name, is_folder):
            # A folder's times move with every cache that is written into it, and a file's time of
            # change whenever uv links it into another environment.
            stamp = () if is_folder else (status.st_size, status.st_mtime_ns)
            return _Entry(package=(is_link, (status.st_ino, *stamp))), below
        if zone is not Zone.SOURCE or is_folder:
            return _NOTHING, below
        link, known = None, self._entries.get(path, _NOTHING).file
        if is_link:
            link = os.readlink(path), os.path.isdir(path)
            below = zone_below(zone, name) if link[1] and is_library(path) else None
            with suppress(OSError):
                status = os.stat(path)
        elif status.st_nlink > 1 and (known is None or known.inode != status.st_ino):
            self._pending.append(self.root)  # No event tells that another file has a second name.
        if is_link or status.st_nlink > 1:
            self.unheard.add(path)
        return _Entry(signature(status) if stat.S_ISREG(status.st_mode) else None, link), below

    def _is_rewritten(self, path: str, file: Signature | None, is_named: bool) -> bool:
        """Whether a file may have other bytes, whatever its signature says."""
        was_young = path in self._digests
        old = self._digests.pop(path, None)
        if file is None:
            return False
        is_young = max(file.modified, file.changed) > self._young
        data = read_small(path, _MAX_HASHED_BYTES) if is_young or was_young else None
        new = None if data is None else hashlib.sha256(data).digest()
        if is_young:
            self._digests[path] = new
        return (new is None or new != old) if was_young else is_named


def _names(folder: str) -> set[str] | None:
    try:
        return set(os.listdir(folder))
    except OSError:
        return None
