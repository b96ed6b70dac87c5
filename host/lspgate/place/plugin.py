"""Offers the host as a place, through the same hook as any other."""

import asyncio
from contextlib import suppress

from lspgate.api import Failure, Host, Place, PlaceKind, PlaceRequest, hookimpl
from lspgate.api.place_settings import PLACES
from lspgate.place.host import HostPlace
from lspgate.place.processes import Launcher
from lspgate.place.trees import Trees


class HostPlacePlugin:
    kind = "host"
    place_type = HostPlace

    def __init__(self, host: Host) -> None:
        self._host = host
        self._trees = Trees(lambda: host.user_config().table(PLACES).watch)
        self._launcher = Launcher()

    async def open(self, request: PlaceRequest) -> Place:
        return self.place_type(request, self._host.folders, self._trees, self._launcher)

    @hookimpl
    def lspgate_place(self) -> PlaceKind:
        return self

    @hookimpl
    def lspgate_tick(self) -> None:
        with suppress(Failure):
            self._trees.sweep(self._host.user_config().limits.idle_seconds)

    # Other plugins end their processes in good order first.
    @hookimpl(trylast=True)
    async def lspgate_shutdown(self) -> None:
        self._trees.close()
        await asyncio.to_thread(self._launcher.close)
