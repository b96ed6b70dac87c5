"""The build in a root, of whichever kind, and whether it still is as it was read."""

from __future__ import annotations

import math
import os
import threading
import time
from collections.abc import Callable, Collection
from dataclasses import replace
from pathlib import Path

from . import gradle
from .maven import Maven
from .model import NoVerdict, SourceSet, root_of
from .plain import Plain
from .tools import Tools

_MODULE = "module-info.java"
_HEARTBEAT_SECONDS = 5
_RETRY_SECONDS = 2
"""The files of one check share one reading of a build that is at fault."""


class Build:
    def __init__(
        self, root: Path, tools: Tools, shared: Path, scratch: Path, tell: Callable[[], None]
    ) -> None:
        self._tell = tell
        self.root = root
        self._tools, self._shared, self._scratch = tools, shared, scratch
        self._reader: Maven | gradle.Gradle | Plain | None = None
        self._fault: str | None = None
        self._read_at = -math.inf
        self._holders: dict[Path, SourceSet] = {}
        self._stamps: dict[str, int | None] = {}
        self.sets: list[SourceSet] = []

    @property
    def is_plain(self) -> bool:
        return isinstance(self._reader, Plain)

    def renew(self, changed: Collection[Path], subject: Path | None) -> bool:
        """Take in these changes. True if jdtls must then start anew."""
        is_due = time.monotonic() > self._read_at + _RETRY_SECONDS
        holder = subject and self.holder(subject)
        is_at_fault = not self._reader or (holder and holder.fault)
        has_same_jars = all(stamp(jar) == at for jar, at in self._stamps.items())
        if is_due and is_at_fault:
            self._read()  # What was missing lies outside the tree, where nothing is watched.
        elif has_same_jars and all(map(self._is_expected, changed)):
            return False
        old = self.sets, self._stamps
        self._describe()
        return old != (self.sets, self._stamps)

    def require(self, path: Path | None) -> None:
        """Raises unless all is there that an answer about this file depends on."""
        holder = path and self.holder(path)
        fault = self._fault or (holder and holder.fault)
        if fault:
            raise NoVerdict(fault)
        if holder and (holder.level or 0) > (holder.toolchain or self.jdk).level:
            raise NoVerdict(f"The build is for Java {holder.level}. Install a JDK of that version.")

    def _read(self) -> None:
        root, tools, self._fault = self.root, self._tools, None
        done = threading.Event()
        threading.Thread(target=self._keep_telling, args=[done], daemon=True).start()
        try:
            if (root / "pom.xml").is_file():
                self._reader = Maven(root, tools, self._shared, self._scratch)
            elif any((root / name).is_file() for name in gradle.FILES):
                self._reader = gradle.Gradle(root, tools, self._scratch)
            else:
                self._reader = Plain(root)
        except NoVerdict as fault:
            self._reader, self._fault = None, str(fault)
        finally:
            done.set()
        self._read_at = time.monotonic()

    def _keep_telling(self, done: threading.Event) -> None:
        """A large build takes minutes to read, and a server that stays silent is ended."""
        while not done.wait(_HEARTBEAT_SECONDS):
            self._tell()

    def _describe(self) -> None:
        """Only what exists, and each folder in one set: jdtls gives a file one project."""
        self._holders, self.sets = {}, []
        for each in self._reader.sets() if self._reader else ():
            folders = [f for f in dict.fromkeys(each.folders) if f.is_dir()]
            shared = [self._holders[f].name for f in folders if f in self._holders]
            own = [f for f in folders if f not in self._holders]
            jars = [jar for jar in each.jars if jar.exists()]
            is_module = not any("module-info" in pattern for pattern in each.excludes) and any(
                (folder / _MODULE).is_file() for folder in own
            )
            needs = [*each.needs, *shared]
            self.sets.append(
                replace(each, folders=own, jars=jars, needs=needs, is_module=is_module)
            )
            self._holders.update(dict.fromkeys(own, self.sets[-1]))
        level = max([8, *(each.level or 0 for each in self.sets)])
        is_release = bool(self.sets) and all(each.is_release for each in self.sets)
        self.jdk = self._tools.jdk(level, is_release=is_release)
        self._stamps = {str(jar): stamp(jar) for each in self.sets for jar in each.jars}

    def holder(self, path: Path) -> SourceSet | None:
        return next((self._holders[at] for at in path.parents if at in self._holders), None)

    def _is_expected(self, path: Path) -> bool:
        if path.suffix != ".java":
            return path.suffix not in (".jar", ".class")
        if path.name == _MODULE:
            return False  # One that comes or goes changes how the jars are given.
        holder = self.holder(path)
        if holder and self.is_plain and path.exists():
            return root_of(path) == (holder.folders[0], holder.package)
        return bool(holder) or not path.exists()


def stamp(path: str | Path) -> int | None:
    """In milliseconds, as jdtls sees it."""
    try:
        return os.stat(path).st_mtime_ns // 10**6
    except OSError:
        return None
