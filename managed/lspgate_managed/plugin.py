"""Offers `--on sandbox`."""

from contextlib import suppress
from functools import cached_property
from typing import TYPE_CHECKING

from lspgate.api import Failure, Host, Place, PlaceKind, PlaceRequest, hookimpl

if TYPE_CHECKING:
    from lspgate_managed.bubblewrap.sandboxes import Sandboxes


class SandboxPlugin:
    kind = "sandbox"

    def __init__(self, host: Host) -> None:
        self._host = host
        self._sandboxes: Sandboxes | None = None

    @cached_property
    def _host_kind(self) -> PlaceKind:
        kinds: list[PlaceKind] = self._host.collect("lspgate_place")
        return next(found for found in kinds if found.kind == "host")

    async def open(self, request: PlaceRequest) -> Place:
        if request.name is not None:
            raise Failure("unavailable", f"There is no sandbox {request.name}.")
        if self._sandboxes is None:
            from lspgate_managed.bubblewrap.sandboxes import Sandboxes

            self._sandboxes = Sandboxes(self._host.folders)
        return await self._sandboxes.open(request, await self._host_kind.open(request))

    @hookimpl
    def lspgate_place(self) -> PlaceKind:
        return self

    @hookimpl
    def lspgate_tick(self) -> None:
        if self._sandboxes is not None:
            with suppress(Failure):
                self._sandboxes.sweep(self._host.user_config().limits.idle_seconds)

    @hookimpl
    async def lspgate_shutdown(self) -> None:
        if self._sandboxes is not None:
            await self._sandboxes.close()
