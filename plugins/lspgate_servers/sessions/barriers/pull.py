"""The reply to `textDocument/diagnostic`."""

import re

from lspgate.api import Failure, SourceFile
from lspgate_servers.sessions.barriers import Barrier
from lspgate_servers.sessions.notifications import Raw
from lspgate_servers.sessions.server import Server
from lspgate_servers.sessions.sync import DocumentSync

PULL = "textDocument/diagnostic"
_GO_CONSTRAINT = re.compile(r"^//(go:build| \+build) ", re.MULTILINE)


async def pull(server: Server, sync: DocumentSync, file: SourceFile) -> list[Raw]:
    """A server may offer several sets of findings, each under an identifier."""
    sync.documents.send(file)
    found: list[Raw] = []
    for name in dict.fromkeys(offer.get("identifier") for offer in server.offers_of(PULL) or [{}]):
        items = await _pull(server, sync, file, {"identifier": name} if name else {})
        found += [item for item in items if item not in found]
    return found


async def _pull(server: Server, sync: DocumentSync, file: SourceFile, which: Raw) -> list[Raw]:
    params = {"textDocument": sync.documents.identify(file.path), **which}
    try:
        report = await server.ask(PULL, params)
    except Failure as failure:
        name = server.rules.name(file.path)
        # gopls says the same of a package that it failed to load, which is a fault.
        is_excluded = name.startswith(("_", ".")) or _GO_CONSTRAINT.search(file.text)
        if "no package metadata" in failure.message and is_excluded:
            raise Failure(
                "unconfirmed",
                f"Its build tags or its name keep {name} out of the build, so nothing compiles it. "
                "Check it with `go vet -tags`.",
                outside_project=True,
            ) from failure
        raise
    if not isinstance(report, dict) or not isinstance(report.get("items"), list):
        raise server.fault("answered a request for diagnostics without a list")
    # Only our adapters send these two.
    server.notifications.is_provisional |= bool(report.get("lspgate/provisional"))
    if cause := report.get("lspgate/noVerdict"):
        if cause["outsideProject"]:
            raise Failure("disabled", cause["message"], outside_project=True)
        raise Failure("server-error", cause["message"])
    if server.launch.record.skips_silently and not report["items"]:
        await _require_included(server, sync, file)
    return list(report["items"])


async def _require_included(server: Server, sync: DocumentSync, file: SourceFile) -> None:
    start = [{"line": 0, "character": 0}]
    subject = {"textDocument": sync.documents.identify(file.path), "positions": start}
    if await server.ask("textDocument/selectionRange", subject) is None:
        raise Failure(
            "unconfirmed",
            f"The project's `exclude` keeps {server.id} from checking this file.",
            outside_project=True,
        )


BARRIER = Barrier(pull, by_request=True)
