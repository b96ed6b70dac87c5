"""The push that names the version just sent."""

from lspgate.api import SourceFile
from lspgate_servers.sessions.barriers import Barrier
from lspgate_servers.sessions.notifications import Raw
from lspgate_servers.sessions.server import Server
from lspgate_servers.sessions.sync import DocumentSync


async def push(server: Server, sync: DocumentSync, file: SourceFile) -> list[Raw]:
    version = sync.documents.send(file, even_unchanged=True)

    def verdict() -> list[Raw] | None:
        latest = server.notifications.pushed(file.path, versioned=True)
        return latest.diagnostics if latest and latest.version == version else None

    await server.notifications.until(lambda: verdict() is not None)
    return verdict() or []


BARRIER = Barrier(push)
