"""The strongest barrier that the server turns out to offer."""

from lspgate.api import SourceFile
from lspgate_servers.sessions.barriers import Barrier
from lspgate_servers.sessions.barriers.next_push import is_answered, send_alone, take_push
from lspgate_servers.sessions.barriers.none import unless_empty
from lspgate_servers.sessions.barriers.pull import PULL, pull
from lspgate_servers.sessions.barriers.reopen import reopen
from lspgate_servers.sessions.notifications import Raw
from lspgate_servers.sessions.server import Server
from lspgate_servers.sessions.sync import DocumentSync


async def auto(server: Server, sync: DocumentSync, file: SourceFile) -> list[Raw]:
    notifications = server.notifications
    if server.offers(PULL):
        return await pull(server, sync, file)
    if notifications.versions_pushes:
        return await reopen(server, sync, file)
    version = await send_alone(server, sync, file)
    since = sync.owed[file.path]
    await notifications.until(lambda: server.offers(PULL) or is_answered(server, file, since))
    latest = notifications.pushed(file.path)
    if latest and latest.version == version:
        return take_push(server, sync, file)
    if server.offers(PULL) or notifications.versions_pushes:
        return await auto(server, sync, file)
    return unless_empty(server, take_push(server, sync, file))


BARRIER = Barrier(auto)
