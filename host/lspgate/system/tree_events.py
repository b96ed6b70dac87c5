"""Events for a whole tree, through watchdog: FSEvents, ReadDirectoryChangesW or inotify.

watchfiles would not do: it keeps events in a set, which has no order, and tells of no overflow.
"""

import os
import sys
import threading
from collections.abc import Callable
from typing import Any

from watchdog import events
from watchdog.observers.api import EventQueue, ObservedWatch

Listener = Callable[[str | None], None]
"""Is told each changed path in the order of arrival, and None where events were lost."""

# A folder is "modified" along with each of its entries, and reading a file is no change.
_KINDS: list[type[events.FileSystemEvent]] = [
    *(events.FileCreatedEvent, events.FileDeletedEvent, events.FileMovedEvent),
    *(events.DirCreatedEvent, events.DirDeletedEvent, events.DirMovedEvent),
    *(events.FileModifiedEvent, events.FileAttribEvent, events.DirAttribEvent),
    *(events.FileClosedEvent, events.EventsLostEvent),
]
_FSEVENTS_LOST = 0xEF
"""MustScanSubDirs, UserDropped, KernelDropped, EventIdsWrapped, RootChanged, Mount, Unmount."""


class _Relay(EventQueue):
    """Takes the place of watchdog's queue, and so of the thread that would empty it."""

    listener: Listener

    def put(self, item: Any, block: bool = True, timeout: float | None = None) -> None:
        event: events.FileSystemEvent = item[0]
        if isinstance(event, events.EventsLostEvent):
            self.listener(None)
        elif not event.is_synthetic:  # Those come from a listing, and so out of order.
            for path in filter(None, (event.src_path, event.dest_path)):
                self.listener(os.fsdecode(path))


class TreeEvents:
    """Raises `OSError` where it cannot start. The first events may be missed."""

    def __init__(self, root: str, listener: Listener, awaited: threading.Event) -> None:
        """`awaited` is set while somebody waits for an event."""
        relay, watch = _Relay(), ObservedWatch(root, recursive=True)
        relay.listener = listener
        if sys.platform == "darwin":
            from watchdog.observers.fsevents import FSEventsEmitter

            class Emitter(FSEventsEmitter):
                # watchdog's own passes over the flags of loss, and drops what looks old.
                def events_callback(
                    self, paths: list[bytes], inodes: list[int], flags: list[int], ids: list[int]
                ) -> None:
                    for path, flag in zip(paths, flags, strict=True):
                        listener(None if flag & _FSEVENTS_LOST else os.fsdecode(path))

            self._emitter = Emitter(relay, watch, latency=0.001)
        elif sys.platform == "win32":
            from watchdog.observers import winapi
            from watchdog.observers.read_directory_changes import WindowsApiEmitter

            class Emitter(WindowsApiEmitter):
                # One timeout is both how long it idles and how long it holds events back.
                def queue_events(self, timeout: float) -> None:
                    awaited.wait(timeout)
                    super().queue_events(0.001)

            wanted = winapi.WATCHDOG_FILE_NOTIFY_FLAGS & ~winapi.FILE_NOTIFY_CHANGE_LAST_ACCESS
            self._emitter = Emitter(relay, watch, event_filter=_KINDS, notify_filter=wanted)
        elif sys.platform == "linux":
            from watchdog.observers.inotify import InotifyEmitter

            self._emitter = InotifyEmitter(relay, watch, event_filter=_KINDS)
        else:
            raise OSError(f"no events on {sys.platform}")
        self._emitter.start()

    def close(self) -> None:
        self._emitter.stop()
