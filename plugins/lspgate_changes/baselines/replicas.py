"""A workspace's one replica: made when it is needed, used by one at a time, deleted when idle."""

import asyncio
import hashlib
import os
import sys
import time
from collections.abc import Awaitable, Callable, Hashable
from contextlib import suppress
from typing import Any, TypeVar

from lspgate.api import Call, Failure, servers_of
from lspgate_changes.baselines.files import Folder, run
from lspgate_changes.baselines.replica import Replica
from lspgate_changes.tree.tracker import Tracker
from lspgate_paths import POSIX

T = TypeVar("T")


class ReplicaSlot:
    def __init__(self) -> None:
        self._replica: Replica | None = None
        self._lock = asyncio.Lock()
        self._tasks: set[asyncio.Future[Any]] = set()
        self._expires = 0.0

    async def use(
        self,
        call: Call,
        tracker: Tracker,
        environment: Hashable,
        work: Callable[[Replica], Awaitable[T]],
    ) -> T:
        if call.place.rules is not POSIX:
            raise Failure("incomplete", "On Windows no copy of the project is made.")
        venvs, rules = servers_of(call).venvs(call).items(), call.place.rules
        # One in a project's `.venv` is there in any case.
        made_for = environment, frozenset(p for p in venvs if p[1] != rules.join(p[0], ".venv"))

        async def locked() -> T:
            async with self._lock:
                replica = self._replica
                if not replica or (replica.environment, replica.tracker) != (made_for, tracker):
                    await self._remove()
                    replica = self._replica = Replica(await Folder.make(call, _home(call)), tracker)
                    await replica.fill(made_for)
                replica.folder.call = call
                try:
                    return await work(replica)
                finally:
                    self._expires = time.monotonic() + call.config.limits.idle_seconds

        # Shielded, because each new edit cancels the last one's review, and a copy is costly.
        return await asyncio.shield(self._start(locked()))

    def sweep(self) -> bool:
        """Delete an idle replica. True while there is one."""
        if self._replica and not self._tasks and time.monotonic() > self._expires:
            self._start(self._remove_locked())
        return self._replica is not None

    async def close(self) -> None:
        for task in self._tasks:
            task.cancel()
        await self._remove_locked()

    def _start(self, work: Awaitable[T]) -> "asyncio.Future[T]":
        task = asyncio.ensure_future(work)
        self._tasks.add(task)
        task.add_done_callback(self._tasks.discard)
        task.add_done_callback(lambda done: done.cancelled() or done.exception())
        return task

    async def _remove_locked(self) -> None:
        async with self._lock:
            await self._remove()

    async def _remove(self) -> None:
        replica, self._replica = self._replica, None
        if replica is not None:
            call = replica.folder.call
            with suppress(Failure):
                await servers_of(call).stop_in(replica.place.key)
                await run(call, "/", ["rm", "-rf", POSIX.parent(replica.folder.root)])


def _home(call: Call) -> str:
    """Two installations of lspgate may serve one workspace."""
    owner = "\0".join([*call.site, str(call.host.folders.state), sys.prefix])
    name = hashlib.sha256(os.fsencode(owner)).hexdigest()[:16]
    return f"{call.place.cache_folder}/replicas/{name}"
