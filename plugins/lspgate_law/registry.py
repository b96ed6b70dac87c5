"""The laws that one host has open, and what they share."""

import asyncio
import hashlib
import os
import time
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING
from weakref import WeakKeyDictionary

from lspgate.api import Call, Conversation, Failure, Host
from lspgate_law.extensions import Extensions
from lspgate_law.runs import Runs

if TYPE_CHECKING:
    from lspgate_law.law import Law

_CLOSE_SECONDS = 3
"""A law that is unused for so long gives back its thread and three descriptors."""
_FORGET_SECONDS = 3600


class Laws:
    _of_host: "WeakKeyDictionary[Host, Laws]" = WeakKeyDictionary()

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.extensions = Extensions()
        self.runs = Runs()
        self.generation = 0
        """Counts the actions that may have changed what servers say, such as an install."""
        self.models: WeakKeyDictionary[Conversation, str] = WeakKeyDictionary()
        self.last_edits: WeakKeyDictionary[Conversation, dict[object, object]] = WeakKeyDictionary()
        self._open: dict[tuple[str, str], Law] = {}
        self._used: dict[tuple[str, str], float] = {}

    @classmethod
    def of(cls, host: Host) -> "Laws":
        if host not in cls._of_host:
            cls._of_host[host] = cls(host.folders.state / "law")
        return cls._of_host[host]

    def law(self, call: Call) -> "Law":
        """The law of the call's workspace and place. Nothing is read or made until it is used."""
        key = call.site
        if key not in self._open:
            from lspgate_law.law import Law

            # Plugins load here and not in a law's thread. A write meets a failure again.
            with suppress(Failure):
                _ = self.extensions.hooks
            name = hashlib.sha256(os.fsencode("\0".join(key))).hexdigest()[:24]
            self._open[key] = Law(self.folder / name, *key, self.extensions, self.runs)
        self._used[key] = time.monotonic()
        return self._open[key]

    def sweep(self) -> None:
        for key, used in list(self._used.items()):
            law, idle = self._open[key], time.monotonic() - used
            law.maintain(close=idle > _CLOSE_SECONDS)
            if idle > _FORGET_SECONDS and not law.queued and not law.checks_running:
                del self._open[key], self._used[key]

    async def close(self, host: Host) -> None:
        await asyncio.gather(*(law.close() for law in self._open.values()))
        self._of_host.pop(host, None)


def law_of(call: Call) -> "Law":
    return Laws.of(call.host).law(call)
