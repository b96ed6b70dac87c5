"""For servers that reread what a file includes only when it is opened."""

from lspgate.api import SourceFile
from lspgate_lsp.servers.barriers import Barrier
from lspgate_lsp.servers.barriers.push import push
from lspgate_lsp.servers.notifications import Raw
from lspgate_lsp.servers.server import Server
from lspgate_lsp.servers.sync import DocumentSync


async def reopen(server: Server, sync: DocumentSync, file: SourceFile) -> list[Raw]:
    sync.documents.close(file.path)
    return await push(server, sync, file)


BARRIER = Barrier(reopen)
