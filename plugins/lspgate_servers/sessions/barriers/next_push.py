"""With no versions, one change is in flight per file, and the next push is its verdict."""

from contextlib import suppress

from lspgate.api import Failure, SourceFile
from lspgate_servers.sessions.barriers import Barrier
from lspgate_servers.sessions.notifications import Raw
from lspgate_servers.sessions.server import Server
from lspgate_servers.sessions.sync import DocumentSync


async def next_push(server: Server, sync: DocumentSync, file: SourceFile) -> list[Raw]:
    await send_alone(server, sync, file)
    await server.notifications.until(lambda: is_answered(server, file, sync.owed[file.path]))
    return take_push(server, sync, file)


async def send_alone(server: Server, sync: DocumentSync, file: SourceFile) -> int:
    """Send the file once no earlier push for it can still be on its way."""
    # Taken off first: a push that never comes fails one call, not all later ones.
    if (since := sync.owed.pop(file.path, None)) is not None:
        await server.notifications.until(lambda: is_answered(server, file, since))
    if file.path in sync.documents.unconfirmed or server.launch.record.needs_reopening:
        sync.documents.close(file.path)
        subject = {"textDocument": sync.documents.identify(file.path)}
        for _ in range(2):  # One round trip can overtake a validation that has already begun.
            with suppress(Failure):
                await server.ask("textDocument/documentSymbol", subject)
    sync.owed[file.path] = server.notifications.push_count
    return sync.documents.send(file, even_unchanged=True)


def is_answered(server: Server, file: SourceFile, since: int) -> bool:
    latest = server.notifications.pushed(file.path)
    return latest is not None and latest.number > since


def take_push(server: Server, sync: DocumentSync, file: SourceFile) -> list[Raw]:
    del sync.owed[file.path]
    sync.documents.unconfirmed.discard(file.path)
    latest = server.notifications.pushed(file.path)
    assert latest is not None
    return latest.diagnostics


BARRIER = Barrier(next_push)
