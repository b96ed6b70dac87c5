"""All that decides a verdict beside the workspace's own files."""

import itertools
from collections.abc import Hashable
from dataclasses import dataclass, field
from weakref import WeakSet

from lspgate.api import Call
from lspgate.api.journal import PerJournal
from lspgate_projects.named_files import Named
from lspgate_servers.catalog.records import Catalog, catalog_of
from lspgate_servers.catalog.selector import view_of
from lspgate_servers.services import LspServices
from lspgate_servers.sessions.outside import Outside
from lspgate_servers.sessions.pool import inherited_by

_VERSIONS = itertools.count()


@dataclass
class _Libraries:
    """What one tree's servers read beside its sources."""

    version: int = field(default_factory=lambda: next(_VERSIONS))
    seen: dict[str, Outside] = field(default_factory=dict)
    """For each launch the latest server's, which may have ended."""
    counted: WeakSet[Outside] = field(default_factory=WeakSet)
    """Those whose change is in `version`."""


class Environments:
    def __init__(self, services: LspServices) -> None:
        self._services = services
        self._trees: PerJournal[dict[str, _Libraries]] = PerJournal()

    async def of(self, call: Call) -> Hashable:
        journal, account = await call.journal(), call.account.name
        libraries = self._trees.setdefault(journal, {}).setdefault(account, _Libraries())
        entries = (e for e in self._services.pool.entries(account) if e.sync.journal is journal)
        running = [(e.server.launch.key, e.sync.outside) for e in entries]
        # Learning of a folder changes nothing, so the first verdict outlives its server's start.
        for outside in {*libraries.seen.values(), *(outside for _, outside in running)}:
            if outside not in libraries.counted and await outside.has_changed(call):
                libraries.version = next(_VERSIONS)
                libraries.counted.add(outside)
        # Those that are closing come last, and their successors know more.
        libraries.seen.update(reversed(running))
        selector = self._services.selector
        await selector.notice_environments(call)
        return (
            *(libraries.version, journal.packages_cursor, selector.generation),
            *(view_of(call), inherited_by(call), self._services.confirmations.withdrawals),
        )


class Bases:
    """The extended files of each workspace, read anew after a change of configuration."""

    def __init__(self) -> None:
        self._known: PerJournal[tuple[int, Catalog, Named]] = PerJournal()

    async def of(self, call: Call) -> dict[str, set[str]]:
        journal, catalog, name = (
            await call.journal(),
            catalog_of(call.config),
            call.place.rules.name,
        )
        now, (cursor, read_by, named) = journal.cursor, self._known.get(journal) or (0, None, None)
        changes = journal.since(cursor) if journal.packages_cursor <= cursor else None
        if (
            named is None
            or changes is None
            or read_by is not catalog
            or any(path in named.bases or catalog.configures(name(path)) for path in changes)
        ):
            # Older snapshots are compared too, so a file that was extended once stays so.
            named = Named(call.place, named.bases if named else {})
            tables = (path for path in journal.files if path.endswith((".json", ".jsonc", ".toml")))
            starts = [p for p in tables if catalog.configures(name(p)) and "lock" not in name(p)]
            await named.read(starts, journal.files)
        self._known.put(journal, (now, catalog, named))
        return named.bases
