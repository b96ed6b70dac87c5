"""What this plugin adds to the host."""

from typing import Any

from lspgate.api import Host, Section, hookimpl
from lspgate_law.settings import LAW


class LawPlugin:
    def __init__(self, host: Host) -> None:
        self._host = host

    @hookimpl
    def lspgate_sections(self) -> list[Section[Any]]:
        return [LAW]
