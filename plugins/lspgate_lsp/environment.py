"""All that decides a verdict beside the workspace's own files."""

import itertools
from collections.abc import Hashable
from dataclasses import dataclass, field
from weakref import WeakKeyDictionary

from lspgate.api import Call, Journal
from lspgate_lsp.catalog.selector import view_of
from lspgate_lsp.servers.pool import inherited_by
from lspgate_lsp.services import LspServices

_VERSIONS = itertools.count()


@dataclass
class _Libraries:
    """The package folders outside one tree that its servers read."""

    version: int = field(default_factory=lambda: next(_VERSIONS))
    seen: dict[str, tuple[Journal, int]] = field(default_factory=dict)


class Environments:
    def __init__(self, services: LspServices) -> None:
        self._services = services
        self._trees: WeakKeyDictionary[Journal, dict[str, _Libraries]] = WeakKeyDictionary()

    async def of(self, call: Call) -> Hashable:
        journal, account = await call.journal(), call.account.name
        libraries = self._trees.setdefault(journal, {}).setdefault(account, _Libraries())
        # Learning of a folder changes nothing, so the first verdict outlives its server's start.
        for entry in self._services.pool.entries(account):
            if entry.sync.journal is journal:
                for library, cursor in entry.sync.libraries.items():
                    libraries.seen.setdefault(library.root, (library, cursor))
        for root, (library, cursor) in list(libraries.seen.items()):
            present = await call.journal(root)
            if present is not library or present.packages_cursor > cursor:
                libraries.version = next(_VERSIONS)
                libraries.seen[root] = present, present.cursor
        selector = self._services.selector
        await selector.notice_environments(call)
        return (
            *(libraries.version, journal.packages_cursor, selector.generation),
            *(view_of(call), inherited_by(call)),
        )
