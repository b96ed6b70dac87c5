"""For servers that reread what a file includes only when it is opened."""

from lspgate.api import SourceFile
from lspgate_servers.sessions.barriers import Barrier
from lspgate_servers.sessions.barriers.push import push
from lspgate_servers.sessions.notifications import Raw
from lspgate_servers.sessions.server import Server
from lspgate_servers.sessions.sync import DocumentSync


async def reopen(server: Server, sync: DocumentSync, file: SourceFile) -> list[Raw]:
    sync.documents.close(file.path)
    return await push(server, sync, file)


BARRIER = Barrier(reopen)
