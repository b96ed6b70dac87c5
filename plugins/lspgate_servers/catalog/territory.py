"""Folders whose files only one server can judge, though others claim the same extensions."""

from collections.abc import Sequence

from lspgate_servers.catalog.context import ProjectContext
from lspgate_servers.catalog.records import ServerRecord, Territory


async def owner_of(around: ProjectContext, records: Sequence[ServerRecord]) -> ServerRecord | None:
    for record in records:
        if record.enabled and record.territory and await _lies_in(around, record.territory):
            return record
    return None


async def _lies_in(around: ProjectContext, territory: Territory) -> bool:
    folder = await around.nearest([*territory.markers, territory.border])
    if folder is None or await around.nearest(territory.markers) != folder:
        return False
    if await around.nearest([territory.border]) == folder:
        for sign, counts in territory.ties.items():
            if await around.above(folder).has([sign]):
                return counts
    return True
