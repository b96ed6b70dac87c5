"""The sandboxes in use, one per account and workspace."""

import asyncio
import hashlib
import os
import time

from lspgate.api import Failure, Host, Place, PlaceRequest
from lspgate.remote.targets import is_idle
from lspgate_managed.bubblewrap.place import BubblewrapPlace
from lspgate_managed.bubblewrap.sandbox import Sandbox
from lspgate_managed.bubblewrap.view import Layout


class Sandboxes:
    def __init__(self, host: Host) -> None:
        self._host = host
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
        folders = self._host.folders
        layout = Layout(request, folders, folders.cache / "sandboxes" / name)
        return BubblewrapPlace(layout, sandbox, host)

    def sweep(self) -> None:
        for name, sandbox in list(self._live.items()):
            if is_idle(self._host, sandbox.used) and not sandbox.is_held():
                task = asyncio.create_task(self._live.pop(name).close())
                self._closing.add(task)
                task.add_done_callback(self._closing.discard)

    async def close(self) -> None:
        await asyncio.gather(*self._closing, *(found.close() for found in self._live.values()))
