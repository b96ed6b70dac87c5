"""Making a server that is not verified earn each `clean`.

It is sent the file with a fault put in, and then as it is. One that is still loading, answers from
an older text or passes over the file fails at one of the two.
"""

from collections.abc import Awaitable, Callable, Sequence

from lspgate.api import Failure, SourceFile
from lspgate_servers.catalog.samples import SYNTAX_FAULT
from lspgate_servers.sessions.notifications import Raw
from lspgate_servers.sessions.server import Server
from lspgate_servers.sessions.sync import DocumentSync


def is_clean(found: Sequence[Raw] | Failure) -> bool:
    return not isinstance(found, Failure) and all(
        isinstance(raw, dict) and raw.get("severity") in (3, 4) for raw in found
    )


def unproven(server: Server, cause: str) -> Failure:
    return Failure(
        "unconfirmed",
        f"{server.id} reported nothing, but it is not verified, and {cause}. "
        "Run the project's own checker to be sure.",
    )


async def confirm_clean(
    server: Server,
    sync: DocumentSync,
    file: SourceFile,
    exchange: Callable[[SourceFile], Awaitable[list[Raw]]],
) -> list[Raw]:
    """The verdict that follows the fault's. Nothing else may be asked of the server meanwhile."""
    # At both ends, because a text may begin or end with a part that is no code.
    faulty = SourceFile(file.path, f"{SYNTAX_FAULT}{file.text}\n{SYNTAX_FAULT}".encode())
    was_unsynced = file.path in sync.unsynced
    sync.unsynced.add(file.path)  # In case that this is cut short.
    try:
        if is_clean(await exchange(faulty)):
            raise unproven(server, "it missed a fault that was put into an unsaved copy")
        if not is_clean(found := await exchange(file)):
            raise unproven(server, "it kept to a fault that was taken out of an unsaved copy")
    except Failure:
        if not server.failure:
            sync.documents.close(file.path)  # Or it might report the fault as the file's.
        raise
    if not was_unsynced:
        sync.unsynced.discard(file.path)
    return found
