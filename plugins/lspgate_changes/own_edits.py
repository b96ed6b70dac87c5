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

    async def open_call() -> bool:
        log = workspace.log
        at_work = [tool.author for tool in log.calls.values()]
        # An agent's hooks enclose this call, but its MCP server and its shell bear other names.
        if who.key in log.authors:
            is_own = not any(f"{author}/".startswith(f"{who.key}/") for author in at_work)
        else:
            is_own = bool(call.caller.conversation) and not at_work
        if is_own:
            await workspace.authorship.open(call, who, id, list(files))
        return is_own

    is_open = None
    with suppress(Failure):  # The check afterwards meets the same failure, and tells of it.
        is_open = await workspace.update(call, open_call)
    try:
        yield
    finally:
        after = call.renewed()
        with suppress(Failure):
            if is_open:
                await asyncio.shield(
                    workspace.update(
                        after, lambda: workspace.authorship.close(after, who, id, None, False)
                    )
                )


def note_told(workspace: Workspace, report: ChangeReport) -> None:
    """For each of the log's latest entries that holds nothing but this change."""
    rows = set(report.changes.rows)
    for entry in workspace.log.entries[: -_REMEMBERED - 1 : -1]:
        if rows and rows.issuperset(entry.changes.rows):
            rows.difference_update(entry.changes.rows)
            workspace.told[entry.seq] = {found.diagnostic for found in report.new}
    for position in list(workspace.told)[:-_REMEMBERED]:
        del workspace.told[position]
