"""The system's own account of what changes in folders: inotify.

The kernel queues an event before the write that caused it returns. So emptying the queue sees
every change that had finished by then, with no sleep and no marker file.
"""

import asyncio
import sys
from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import Literal, NamedTuple

import psutil

from lspgate.system.paths import HOST
from lspgate_paths import deepest_root

HAS_INOTIFY = sys.platform == "linux"
_SHARED_FILE_SYSTEMS = (
    *("nfs", "cifs", "smb", "9p", "virtiofs", "vboxsf", "fuse.", "fakeowner"),
    *("afpfs", "webdav", "macfuse", "osxfuse", "AppleVirtIOFS"),
)


class Event(NamedTuple):
    kind: Literal["arrived", "left", "changed", "unwatched", "overflow"]
    watch: int
    name: str
    is_folder: bool


def is_local(root: str) -> bool:
    """No system tells reliably what another machine writes."""
    mounts = {mount.mountpoint: mount for mount in psutil.disk_partitions(all=True)}
    mount = mounts.get(deepest_root(HOST, root, mounts) or "")
    if mount is None:
        return HAS_INOTIFY  # A chroot lists no root. On Windows it is a share without a letter.
    is_shared = mount.fstype.startswith(_SHARED_FILE_SYSTEMS)
    return not is_shared and "remote" not in mount.opts.split(",")


class FolderEvents:
    """Raises `OSError` when the kernel has no watches left."""

    def __init__(self) -> None:
        from inotify_simple import INotify, flags

        self._inotify = INotify(nonblocking=True)
        self._loop: asyncio.AbstractEventLoop | None = None
        arrived, left = flags.CREATE | flags.MOVED_TO, flags.DELETE | flags.MOVED_FROM
        changed = flags.MODIFY | flags.CLOSE_WRITE | flags.ATTRIB
        self._wanted, self._folder = arrived | left | changed | flags.ONLYDIR, int(flags.ISDIR)
        masks = {"unwatched": flags.IGNORED, "overflow": flags.Q_OVERFLOW}
        masks |= {"arrived": arrived, "left": left, "changed": changed}
        self._kinds = [(kind, int(mask)) for kind, mask in masks.items()]

    @property
    def closed(self) -> bool:
        return bool(self._inotify.closed)

    def watch(self, folder: str) -> int:
        """Two names of one folder get one number."""
        return int(self._inotify.add_watch(folder, self._wanted))

    def unwatch(self, watch: int) -> None:
        with suppress(OSError):
            self._inotify.rm_watch(watch)

    def read(self) -> Iterator[Event]:
        """What is queued, without waiting."""
        for event in () if self.closed else self._inotify.read(timeout=0):
            for kind in [kind for kind, mask in self._kinds if event.mask & mask][:1]:
                yield Event._make((kind, event.wd, event.name, bool(event.mask & self._folder)))

    def when_readable(self, read: Callable[[], object]) -> None:
        if self._loop is None:
            self._loop = asyncio.get_running_loop()
            self._loop.add_reader(self._inotify.fileno(), read)

    def close(self) -> None:
        if self._loop and not self.closed:
            self._loop.remove_reader(self._inotify.fileno())
        self._inotify.close()
