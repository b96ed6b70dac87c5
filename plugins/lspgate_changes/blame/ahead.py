"""Checking files before the first edit, which then finds its baselines and a warm server."""

import time
from collections.abc import Awaitable, Callable
from contextlib import suppress
from functools import partial

from lspgate.api import Call, SourceFile, servers_of
from lspgate_changes.blame.reports import Outdated, Reports
from lspgate_changes.workspace import Workspace

_SECONDS = 30
_FEW_FILES = 16
"""So many are soon checked when they are needed."""
_AT_ONCE = 4
"""The first edit's report may have to wait for these."""
_REHEARSALS = 12


async def check_ahead(workspace: Workspace, call: Call) -> None:
    """Ends with the first change, since its report needs the server."""
    deadline, moment = time.monotonic() + _SECONDS, await workspace.look(call)
    reports, sources = Reports(workspace, moment), moment.graph.sources.values()
    samples = [min(own) for own in sources if len(own) > _FEW_FILES]
    for path, file in (await workspace.tracker.blobs.files(call, moment.now, samples)).items():
        # The rules and the grammars load on first use.
        await reports.other_parts(file)
        await moment.graph.prepare_for_edit(call, path)
    paths = [*filter(moment.now.get, map(call.show, await servers_of(call).slow_at_first(call)))]
    if len(paths) <= _FEW_FILES:
        return

    async def rehearse(path: str) -> None:
        """A server's first changes are slow too, until it has compiled the code that takes them."""
        for file in (await workspace.tracker.blobs.files(call, moment.now, [path])).values():
            changed = SourceFile(file.path, file.data + b"\n")
            await servers_of(call).server_verdicts(call.renewed(), [file.path], [changed])
            await moment.graph.impact_of_writing(call, [path])

    checks = (paths[start : start + _AT_ONCE] for start in range(0, len(paths), _AT_ONCE))
    steps: list[Callable[[], Awaitable[object]]] = [
        *(partial(reports.present, moment.now, some) for some in checks),
        *(partial(rehearse, path) for path in paths[:: len(paths) // _REHEARSALS][:_REHEARSALS]),
    ]
    with suppress(Outdated):
        for step in steps:
            now = (await workspace.look(call.renewed())).now
            if now != moment.now or time.monotonic() > deadline:
                return
            await step()
