"""What this plugin adds to the host."""

from typing import Any

from lspgate.api import Host, Section, hookimpl
from lspgate_law.registry import Laws
from lspgate_law.settings import LAW


class LawPlugin:
    def __init__(self, host: Host) -> None:
        self._host = host
        self._laws = Laws.of(host)

    @hookimpl
    def lspgate_sections(self) -> list[Section[Any]]:
        return [LAW]

    @hookimpl
    def lspgate_tick(self) -> None:
        self._laws.sweep()

    @hookimpl
    async def lspgate_shutdown(self) -> None:
        await self._laws.close(self._host)
