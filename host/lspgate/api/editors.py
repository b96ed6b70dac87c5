"""The private servers of one LSP connection, which see its unsaved buffers and serve nobody else.

Messages are plain dictionaries, and their URIs are in the place's spelling.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Protocol

from lspgate.api.calls import Call
from lspgate.api.text import SourceFile
from lspgate.api.verdicts import CheckerResult, Verdict

Raw = dict[str, Any]


class Editor(Protocol):
    """The connection, as its servers see it."""

    def __hash__(self) -> int:
        """Servers are keyed by their owner."""

    @property
    def buffers(self) -> Mapping[str, SourceFile]:
        """The open documents by admitted path. They stand in for the files on disk."""

    def declare(self, capabilities: Raw) -> Raw:
        """What to tell a server at `initialize`, given what lspgate itself needs."""

    def hear(self, server_id: str, method: str, params: Raw) -> None:
        """A server's notification or request, which needs no answer. `exit` says it is gone."""

    async def apply_edit(self, server_id: str, params: Raw) -> Raw:
        """The answer to a server's `workspace/applyEdit`."""


@dataclass(frozen=True)
class Report:
    """One checker's findings, as the gate counts them and as an editor shows them."""

    part: CheckerResult
    items: Sequence[Raw] = ()


class Child(Protocol):
    """One server for one root. Each use starts or replaces its process as needed.

    `file` is an open buffer or was just read. No use waits for the answer to another.
    """

    id: str
    navigates: bool
    """False for a diagnostics-only server."""
    capabilities: Raw
    """Empty until it has started."""

    def sees(self, call: Call, path: str) -> bool:
        """Whether an open buffer with this path is laid over the server."""

    async def start(self, call: Call) -> None: ...

    async def ask(self, call: Call, method: str, params: Any, file: SourceFile | None) -> Any:
        """The reply. A `Failure` has the server's error `code` in its data, if it sent one."""

    async def tell(self, call: Call, method: str, params: Any) -> None: ...

    async def check(self, call: Call, file: SourceFile) -> Report:
        """The findings, proved complete by the server's barrier, or the failure."""


@dataclass(frozen=True)
class ServerSet:
    """A file's servers, the primary first."""

    children: Sequence[Child]
    blank: Verdict
    """The file's verdict before anyone has answered: it names the servers that are missing."""
    stand_in: str | None = None
    navigator: str | None = None
    """The id of a child that has no say in verdicts."""


class PrivateServers(Protocol):
    """They end when the conversation of the calls does."""

    async def server_set(self, call: Call, path: str) -> ServerSet: ...

    async def main_server_sets(self, call: Call) -> list[ServerSet]:
        """One for each project in the workspace's main languages, the largest first."""
