"""The `server` commands as rows of the action table."""

from contextlib import suppress
from functools import partial
from typing import Any

from lspgate.api import Action, Call, Failure, Params, Result
from lspgate_lsp.catalog.launch import Launch
from lspgate_lsp.fleet import Fleet
from lspgate_lsp.servers.pool import Entry
from lspgate_lsp.servers.turn import Turn
from lspgate_lsp.together import all_of
from lspgate_lsp.tools.reach import read_all

_WARMED_PROJECTS = 3


def describe(entry: Entry) -> dict[str, Any]:
    server = entry.server
    return {
        "id": server.id,
        "pid": server.pid,
        "phase": str(server.phase),
        "place": entry.place,
        "root": server.launch.root,
        "slots": len(entry.slots),
        "documents": len(entry.mirror.documents),
    }


async def _warm(fleet: Fleet, call: Call, _: Params) -> Result:
    async def start(sample: str, launch: Launch) -> None:
        async def load(turn: Turn) -> None:
            # A first verdict makes the server read the project and its libraries.
            await turn.diagnose(list((await read_all(call, [sample])).values()))

        with suppress(Failure):
            await fleet.pool.run(call, launch, load)

    async def start_all() -> None:
        with suppress(Failure):
            projects = (await fleet.main_selections(call))[:_WARMED_PROJECTS]
            await all_of([start(path, one) for path, found in projects for one in found.launches])

    call.conversation.start(start_all())
    return Result()


def manage_actions(fleet: Fleet) -> list[Action[Any]]:
    return [
        Action(
            "server.warm",
            "Start the servers of the workspace's main languages, without waiting for them.",
            Params,
            partial(_warm, fleet),
        ),
    ]
