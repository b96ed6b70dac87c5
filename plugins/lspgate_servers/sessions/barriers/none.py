"""Findings are worth telling, but nothing proves that an empty list is the last word."""

from lspgate.api import Failure, SourceFile
from lspgate_servers.sessions.barriers import Barrier
from lspgate_servers.sessions.barriers.next_push import next_push
from lspgate_servers.sessions.notifications import Raw
from lspgate_servers.sessions.server import Server
from lspgate_servers.sessions.sync import DocumentSync


async def none(server: Server, sync: DocumentSync, file: SourceFile) -> list[Raw]:
    return unless_empty(server, await next_push(server, sync, file))


def unless_empty(server: Server, found: list[Raw]) -> list[Raw]:
    if not found:
        raise Failure(
            "unconfirmed",
            f"{server.id} reported nothing, but has no way to confirm that it finished. "
            "Run the project's own checker to be sure.",
        )
    return found


BARRIER = Barrier(none)
