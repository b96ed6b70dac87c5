"""Knowing what changed by looking at every file. Used where the kernel cannot tell us."""

import asyncio
import hashlib
import os
import time
from contextlib import suppress
from dataclasses import dataclass, field

from lspgate.api import Journal
from lspgate.place.walk import Zone, is_installed, is_library, walk, zone_of_root

_COARSEST_CLOCK_NS = 2_000_000_000

Signature = tuple[int, int, int, int]


def signature(status: os.stat_result) -> Signature:
    return status.st_size, status.st_mtime_ns, status.st_ctime_ns, status.st_ino


@dataclass
class _Scan:
    files: dict[str, Signature] = field(default_factory=dict)
    packages: set[tuple[str, bool, int]] = field(default_factory=set)
    libraries: set[str] = field(default_factory=set)
    links: set[tuple[str, str]] = field(default_factory=set)
    young: dict[str, bytes] = field(default_factory=dict)
    """Content hashes of files so new that another write could leave their times the same."""
    rewritten: list[str] = field(default_factory=list)


class Scanner:
    def __init__(self, root: str) -> None:
        self.journal = Journal(root)
        self._last: _Scan | None = None

    async def refresh(self) -> bool:
        old, new = self._last, await asyncio.to_thread(self._scan)
        self._last, self.journal.libraries = new, new.libraries
        self.journal.packages = {path: is_link for path, is_link, _ in new.packages}
        if old is None:
            self.journal.files = set(new.files)
            self.journal.links = {link for link, _ in new.links}
            return True
        self.journal.record_listing(old.files, new.files)
        for path in new.rewritten:
            self.journal.record(path)
        relinked = {link for link, _ in old.links ^ new.links}
        present = {link for link, _ in new.links}
        for link in relinked:
            self.journal.record_link(link, exists=link in present)
        # A link to a folder brings or takes whole modules.
        has_folders = any(link not in old.files and link not in new.files for link in relinked)
        if has_folders or (old.packages, old.libraries) != (new.packages, new.libraries):
            self.journal.record_packages()
        return True

    def close(self) -> None:
        """A scanner holds nothing open."""

    def _scan(self) -> _Scan:
        scan, limit = _Scan(), time.time_ns() - _COARSEST_CLOCK_NS
        was_young = self._last.young if self._last else {}
        root = self.journal.root
        for folder, zone, entries in walk(root, root, zone_of_root(root)):
            if zone is not Zone.SOURCE and is_library(folder):
                scan.libraries.add(folder)
            for entry in entries:
                with suppress(OSError):
                    if zone is Zone.SOURCE and entry.is_symlink():
                        scan.links.add((entry.path, os.readlink(entry.path)))
                    if zone is Zone.PACKAGES and is_installed(entry):
                        status = entry.stat()
                        stamp = status.st_ino if entry.is_dir() else status.st_ctime_ns
                        scan.packages.add((entry.path, entry.is_symlink(), stamp))
                    elif zone is Zone.SOURCE and entry.is_file():
                        scan.files[entry.path] = signature(entry.stat())
                        young = entry.stat().st_ctime_ns > limit
                        if young or entry.path in was_young:
                            digest = _hash(entry.path)
                            if was_young.get(entry.path, digest) != digest:
                                scan.rewritten.append(entry.path)
                            if young:
                                scan.young[entry.path] = digest
        return scan


def _hash(path: str) -> bytes:
    with open(path, "rb") as stream:
        return hashlib.file_digest(stream, "sha256").digest()
