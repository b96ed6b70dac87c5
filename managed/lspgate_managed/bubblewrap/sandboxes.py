"""The sandboxes in use, one per account and workspace."""

import asyncio
import hashlib
import os
import time

from lspgate.api import Failure, Folders, Place, PlaceRequest
from lspgate_managed.bubblewrap.place import BubblewrapPlace
from lspgate_managed.bubblewrap.sandbox import Sandbox
from lspgate_managed.bubblewrap.view import Sight


class Sandboxes:
    def __init__(self, folders: Folders) -> None:
        self._folders = folders
        self._live: dict[str, Sandbox] = {}
        self._closing: set[asyncio.Task[None]] = set()

    async def open(self, request: PlaceRequest, host: Place) -> Place:
        if host.boundary(request.workspace) is None:
            raise Failure(
                "not-authorized",
                f"The account {request.account.name} has no root to show in a sandbox. "
                "Ask an admin for an account with one.",
            )
        owner = os.fsencode(f"{request.account.name}:{request.workspace}")
        name = hashlib.sha256(owner).hexdigest()[:16]
        sandbox = self._live.get(name) or self._live.setdefault(name, Sandbox())
        sandbox.used = time.monotonic()
        sight = Sight(request, self._folders, self._folders.cache / "sandboxes" / name)
        return BubblewrapPlace(sight, sandbox, host)

    def sweep(self, idle_seconds: float) -> None:
        for name, sandbox in list(self._live.items()):
            if time.monotonic() - sandbox.used > idle_seconds and not sandbox.is_held():
                task = asyncio.create_task(self._live.pop(name).close())
                self._closing.add(task)
                task.add_done_callback(self._closing.discard)

    async def close(self) -> None:
        await asyncio.gather(*self._closing, *(found.close() for found in self._live.values()))
