"""An edit that lspgate makes for a caller: that caller's own, and told only once."""

import asyncio
import secrets
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager, suppress

from lspgate.api import Call, ChangeReport, Failure
from lspgate_changes.history.authorship import Who
from lspgate_changes.workspace import Workspace

_REMEMBERED = 64


@asynccontextmanager
async def claimed(workspace: Workspace, call: Call, files: Sequence[str]) -> AsyncIterator[None]:
    who, id = Who.of(call, None), secrets.token_hex(8)

    def is_unclaimed() -> bool:
        log = workspace.log
        # An agent's hooks enclose this call, but its MCP server and its shell bear other names.
        # A tool that names its files is another one, perhaps one that never reported back.
        at_work = [tool.author for tool in log.calls.values() if tool.paths is None]
        if who.key in log.authors:
            return not any(f"{author}/".startswith(f"{who.key}/") for author in at_work)
        return bool(call.caller.conversation) and not at_work

    async def open_call() -> bool:
        if is_own := is_unclaimed():
            await workspace.authorship.open(call, who, id, list(files))
            # If a fault leaves it open, a person may write these files long before it is closed.
            workspace.authorship.doubt(who, id)
        return is_own

    async def close_call(after: Call) -> None:
        if is_open or (is_open is None and is_unclaimed()):
            await workspace.authorship.close(after, who, id, list(files), False)
        workspace.log.mark_answered()

    is_open = None
    with suppress(Failure):  # Then the edit is claimed afterwards, if uncertainly.
        is_open = await workspace.update(call, open_call)
    try:
        yield
    finally:
        after = call.renewed()
        with suppress(Failure):
            await asyncio.shield(workspace.update(after, lambda: close_call(after)))


def note_told(workspace: Workspace, report: ChangeReport) -> None:
    """For each of the log's latest entries that holds nothing but this change."""
    rows = set(report.changes.rows)
    for entry in workspace.log.entries[: -_REMEMBERED - 1 : -1]:
        if rows and rows.issuperset(entry.changes.rows):
            rows.difference_update(entry.changes.rows)
            workspace.told[entry.seq] = {found.diagnostic for found in report.new}
    for position in list(workspace.told)[:-_REMEMBERED]:
        del workspace.told[position]
