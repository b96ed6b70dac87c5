"""The folders in which a server is built, and the removal of those that do not count.

Each has a file on the host, which is locked while the build is under way. So what a killed install
left is told from what another daemon is still building.
"""

import hashlib
import os
import secrets
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from pathlib import Path

from lspgate.api import Call
from lspgate.system.locks import locked_async, try_lock
from lspgate_lsp.manage import removal
from lspgate_servers.catalog.installs import home_of, read_installs
from lspgate_servers.services import LspServices
from lspgate_servers.sessions.phases import Phase


class Builds:
    def __init__(self, services: LspServices, call: Call, id: str) -> None:
        self._services, self._place, self._id = services, call.place, id
        self.home = home_of(call.place, id)
        own = hashlib.sha256(os.fsencode(f"{call.place.name}\0{self.home}")).hexdigest()[:16]
        self._marks = call.host.folders.state / "installs" / own

    @asynccontextmanager
    async def begin(self) -> AsyncIterator[str]:
        folder = self._place.rules.join(self.home, secrets.token_hex(4))
        async with locked_async(self.mark(folder)):
            yield folder

    def mark(self, folder: str) -> Path:
        self._marks.mkdir(parents=True, exist_ok=True)
        mark = self._marks / self._place.rules.name(folder)
        mark.touch()
        return mark

    async def sweep(self) -> None:
        for mark in list(self._marks.glob("*")):
            if (lock := try_lock(mark)) is None:
                continue
            os.close(lock)
            folder = self._place.rules.join(self.home, mark.name)
            counts = (await read_installs(self._place, [self._id])).get(self._id)
            if not (counts and counts.folder == folder) and await self.remove(folder):
                with suppress(OSError):
                    mark.unlink()

    async def remove(self, folder: str) -> bool:
        """Delete a folder once the servers that run from it have ended, whoever started them."""
        rules = self._place.rules
        self._services.selector.forget()
        stopped = await self._services.pool.stop(
            lambda entry: any(
                rules.contains(folder, path)
                for path in (entry.server.launch.executable, *entry.server.launch.path)
            )
        )
        ended = all(entry.server.phase is Phase.EXITED for entry in stopped)
        return ended and await removal.remove(self._place, folder)
