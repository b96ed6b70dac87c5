"""The watcher in a container or on a computer. It speaks as a helper does, in lines of JSON.

The kernel queues an event before the write that caused it returns. So emptying the queue sees
every change that had finished by then, and nothing need be written into the tree.
"""

from __future__ import annotations

import base64
import ctypes
import json
import os
import re
import struct
import sys
from contextlib import suppress

from lspgate.tree.listing import Listing, TooManyFiles, identity, read_small

_LOCAL_FILE_SYSTEMS = {"ext2", "ext3", "ext4", "xfs", "btrfs", "zfs", "f2fs", "bcachefs"}
_LOCAL_FILE_SYSTEMS |= {"tmpfs", "overlay"}
"""Another may be written from outside this kernel, as a folder that a Mac shares with Docker is."""
_WANTED = 0x010003CE
"""IN_ONLYDIR, with IN_MODIFY, ATTRIB, CLOSE_WRITE, MOVED_FROM, MOVED_TO, CREATE and DELETE."""
_OVERFLOW = 0x4000
_NONBLOCK = getattr(os, "O_NONBLOCK", 0)
_EVENT = struct.Struct("iIII")
_ATTACHED_FILES, _ATTACHED_BYTES = 4, 2**16
_libc = ctypes.CDLL(None)


class Watched:
    """A folder that gets no watch, for its file system or for want of watches, is scanned."""

    def __init__(self, root: str) -> None:
        self._inotify: int = _libc.inotify_init1(_NONBLOCK)
        self._watches: dict[str, int] = {}
        self._folders: dict[int, set[str]] = {}
        self._mounts: dict[str, str] = {}
        self._ground: object = None
        self.listing = Listing(root, self._watch)

    def scan(self) -> dict[str, object]:
        root, named = self.listing.root, self._drain()
        with open("/proc/self/mounts", errors="surrogateescape") as table:
            ground = table.read(), identity(root)
        if ground != self._ground:
            rows = [line.split(" ") for line in ground[0].split("\n")[:-1]]
            self._mounts = {_unescaped(row[1]): row[2] for row in rows}
        # A file that is mounted by itself is written through another folder.
        doubted = [at for at in self._mounts if at.startswith(f"{root}/") and os.path.isfile(at)]
        if named is None or ground != self._ground:
            doubted.append(root)
        self._ground = ground
        found = self.listing.update(named or (), doubted)
        if len(self._watches) != len(self.listing.folders):
            for folder in self._watches.keys() - self.listing.folders.keys():
                self._unwatch(folder)
        # What has just changed is what will be asked for next.
        changed = [] if found.is_first else [path for path in found.files if found.files[path]]
        read = {path: read_small(path, _ATTACHED_BYTES) for path in changed[:_ATTACHED_FILES]}
        contents = {path: base64.b64encode(data).decode() for path, data in read.items() if data}
        return {"difference": vars(found), "contents": contents}

    def close(self) -> None:
        with suppress(OSError):
            os.close(self._inotify)

    def _watch(self, folder: str) -> bool:
        mount = os.path.realpath(folder)
        while mount not in self._mounts and mount != "/":
            mount = os.path.dirname(mount)
        watch = -1
        if self._mounts.get(mount) in _LOCAL_FILE_SYSTEMS:
            watch = _libc.inotify_add_watch(self._inotify, os.fsencode(folder), _WANTED)
        if self._watches.get(folder, watch) != watch:
            self._unwatch(folder)
        self._watches[folder] = watch
        self._folders.setdefault(watch, set()).add(folder)
        return watch >= 0

    def _unwatch(self, folder: str) -> None:
        watch = self._watches.pop(folder)
        self._folders[watch].remove(folder)
        if not self._folders[watch]:
            del self._folders[watch]
            _libc.inotify_rm_watch(self._inotify, watch)

    def _drain(self) -> set[str] | None:
        """The paths that events name, or None if some were lost."""
        data, at, named = b"", 0, set()
        with suppress(OSError):
            # An end must come even where events never stop.
            while len(data) < 2**24:
                data += os.read(self._inotify, 2**18)
            return None
        while at < len(data):
            watch, mask, _, length = _EVENT.unpack_from(data, at)
            at += _EVENT.size + length
            name = os.fsdecode(data[at - length : at].rstrip(b"\0"))
            if mask & _OVERFLOW:
                return None
            for folder in self._folders.get(watch, ()):
                named.add(os.path.join(folder, name) if name else folder)
        return named


def _unescaped(path: str) -> str:
    return re.sub(r"\\([0-7]{3})", lambda found: chr(int(found[1], 8)), path)


def main() -> None:
    trees: dict[str, Watched] = {}
    for line in sys.stdin.buffer:
        token, operation, number, *root = json.loads(line)
        reply = None
        if operation == "scan":
            if number not in trees:
                trees[number] = Watched(*root)
            with suppress(TooManyFiles):
                reply = trees[number].scan()
        if reply is None and number in trees:  # Also for `forget`.
            trees.pop(number).close()
        sys.stdout.write(f"\n{json.dumps(reply)}{token}\n")
        sys.stdout.flush()
