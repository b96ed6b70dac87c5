"""What the servers on this machine hold together, and which give way when that is too much."""

import asyncio
from collections.abc import Collection

from lspgate.api import Limits
from lspgate.system import memory
from lspgate_servers.sessions.entry import Entry

_UNKNOWN_BYTES = 200 * 2**20
"""What is set aside for a server of a kind that has not run yet."""


class Budget:
    def __init__(self) -> None:
        self._default = self.limit = memory.total() // 2
        self._usual: dict[str, int] = {}
        """For each record, the size of its largest server when one last ran."""

    def follow(self, limits: Limits) -> None:
        self.limit = limits.max_memory_bytes or self._default

    async def measure(self, entries: Collection[Entry]) -> None:
        pids = {entry: entry.server.pid for entry in entries if entry.server.pid}
        answered = [entry for entry in pids if entry.answered]
        sizes = await asyncio.to_thread(memory.held_by, pids.values())
        for entry, pid in pids.items():
            entry.memory, entry.is_grown = sizes[pid], entry in answered
        for entry in sorted(answered, key=lambda entry: entry.memory or 0):
            self._usual[entry.server.id] = entry.memory or self.expected(entry.server.id)

    def expected(self, id: str) -> int:
        return self._usual.get(id, _UNKNOWN_BYTES)

    def fits(self, entries: Collection[Entry], starting: int) -> bool:
        """One server alone always does."""
        held = sum(map(self._size, entries))
        return not held or held + starting <= self.limit

    def excess(self, entries: Collection[Entry], starting: int = 0) -> list[Entry]:
        """The idle servers that must end: replicas first, then what was used longest ago."""
        staying = {entry for entry in entries if self._size(entry)}
        idle = (entry for entry in staying if not entry.callers)
        leaving = []
        for entry in sorted(idle, key=lambda entry: (not entry.is_replica, entry.used)):
            if not self.fits(staying, starting) and (starting or len(staying) > 1):
                leaving.append(entry)
                staying.remove(entry)
        return leaving

    def _size(self, entry: Entry) -> int:
        is_growing = entry.is_local and not entry.is_grown
        return max(entry.memory or 0, self.expected(entry.server.id) if is_growing else 0)
