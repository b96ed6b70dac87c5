"""Noticing a change to a few paths that no journal covers."""

import asyncio
import weakref
from collections.abc import Hashable, Iterable, Sequence
from typing import cast

from lspgate.api import Call, Place
from lspgate.api.store import Drafting
from lspgate_paths import POSIX


class Stamps:
    def __init__(self) -> None:
        self._seen: dict[str, Hashable] = {}
        self._differ = False
        self._lock = asyncio.Lock()
        self._compared_for: weakref.ref[Call] | None = None

    async def add(self, place: Place, paths: Iterable[str]) -> None:
        """Before reading them. A folder's stamp changes when an entry comes or goes."""
        if new := [path for path in dict.fromkeys(paths) if path not in self._seen]:
            self._seen.update(zip(new, await _stamps(place, new), strict=True))

    async def differ(self, call: Call) -> bool:
        """Whether any has changed since it was added. The place is asked once per call."""
        if self._differ or not self._seen:
            return self._differ
        async with self._lock:
            if self._compared_for is None or self._compared_for() is not call:
                paths, old = list(self._seen), list(self._seen.values())
                self._differ |= list(await _stamps(call.place, paths)) != old
                self._compared_for = weakref.ref(call)
        return self._differ


async def _stamps(place: Place, paths: Sequence[str]) -> Sequence[Hashable]:
    if (place.on_host or place.rules is POSIX) and hasattr(place, "stamps"):
        return await cast(Drafting, place).stamps(paths)
    return await place.kinds(paths)
