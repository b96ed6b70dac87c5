"""For servers whose findings are not to be relied on."""

from lspgate.api import Failure, SourceFile
from lspgate_servers.sessions.barriers import Barrier
from lspgate_servers.sessions.notifications import Raw
from lspgate_servers.sessions.server import Server
from lspgate_servers.sessions.sync import DocumentSync


async def navigation_only(server: Server, sync: DocumentSync, file: SourceFile) -> list[Raw]:
    raise Failure(
        "unsupported-language",
        f"{server.id} serves navigation only: it gives no verdict to rely on. "
        "Run the project's own checker.",
    )


BARRIER = Barrier(navigation_only)
