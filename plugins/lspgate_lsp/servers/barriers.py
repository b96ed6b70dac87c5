"""The exchanges that prove a verdict complete, and true to the content just sent.

Each takes a server whose sync has caught up, sends the file, and returns raw diagnostics.
"""

import re
from collections.abc import Awaitable, Callable
from contextlib import suppress

from lspgate.api import Failure, SourceFile
from lspgate_lsp.catalog.records import Barrier
from lspgate_lsp.servers.crates import Crates
from lspgate_lsp.servers.notifications import Raw
from lspgate_lsp.servers.server import Server
from lspgate_lsp.servers.sync import DocumentSync

_PULL = "textDocument/diagnostic"
_FLYCHECK = "rust-analyzer/flycheck"
_ASKED_AT = "runs begun when one was last asked for"
_CRATES = "crates"
_GO_CONSTRAINT = re.compile(r"^//(go:build| \+build) ", re.MULTILINE)
_TS_SEVERITIES = {"error": 1, "warning": 2, "message": 3, "suggestion": 4}


async def pull(server: Server, sync: DocumentSync, file: SourceFile) -> list[Raw]:
    """A server may offer several sets of findings, each under an identifier."""
    sync.documents.send(file)
    found: list[Raw] = []
    for name in dict.fromkeys(offer.get("identifier") for offer in server.offers_of(_PULL) or [{}]):
        items = await _pull(server, sync, file, {"identifier": name} if name else {})
        found += [item for item in items if item not in found]
    return found


async def _pull(server: Server, sync: DocumentSync, file: SourceFile, which: Raw) -> list[Raw]:
    params = {"textDocument": sync.documents.identify(file.path), **which}
    try:
        report = await server.ask(_PULL, params)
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


async def tsserver(server: Server, sync: DocumentSync, file: SourceFile) -> list[Raw]:
    sync.documents.send(file)
    subject = {"file": server.rules.to_uri(file.path)}
    found = []
    for request in ("syntacticDiagnosticsSync", "semanticDiagnosticsSync"):
        reply = await server.ask_tsserver(request, subject)
        if not isinstance(reply, dict) or "body" not in reply:
            raise server.fault(f"gave no answer to {request}")
        found += reply["body"]
    return [
        {
            "range": {
                end: {"line": item[end]["line"] - 1, "character": item[end]["offset"] - 1}
                for end in ("start", "end")
            },
            "severity": _TS_SEVERITIES.get(item["category"], 1),
            "code": item.get("code"),
            "source": item.get("source", "typescript"),
            "message": item["text"],
        }
        for item in found
    ]


async def push(server: Server, sync: DocumentSync, file: SourceFile) -> list[Raw]:
    """The push that names the version just sent."""
    version = sync.documents.send(file, even_unchanged=True)

    def verdict() -> list[Raw] | None:
        latest = server.notifications.pushed(file.path, versioned=True)
        return latest.diagnostics if latest and latest.version == version else None

    await server.notifications.until(lambda: verdict() is not None)
    return verdict() or []


async def reopen(server: Server, sync: DocumentSync, file: SourceFile) -> list[Raw]:
    """For servers that reread what a file includes only when it is opened."""
    sync.documents.close(file.path)
    return await push(server, sync, file)


async def next_push(server: Server, sync: DocumentSync, file: SourceFile) -> list[Raw]:
    """With no versions, one change is in flight per file, and the next push is its verdict."""
    await _send_alone(server, sync, file)
    await server.notifications.until(lambda: _is_answered(server, file, sync.owed[file.path]))
    return _take_push(server, sync, file)


async def none(server: Server, sync: DocumentSync, file: SourceFile) -> list[Raw]:
    """Findings are worth telling, but nothing proves that an empty list is the last word."""
    return _unless_empty(server, await next_push(server, sync, file))


async def navigation_only(server: Server, sync: DocumentSync, file: SourceFile) -> list[Raw]:
    raise Failure(
        "unsupported-language",
        f"{server.id} serves navigation only: it gives no verdict to rely on. "
        "Run the project's own checker.",
    )


async def auto(server: Server, sync: DocumentSync, file: SourceFile) -> list[Raw]:
    """The strongest barrier that the server turns out to offer."""
    notifications = server.notifications
    if server.offers(_PULL):
        return await pull(server, sync, file)
    if notifications.versions_pushes:
        return await reopen(server, sync, file)
    version = await _send_alone(server, sync, file)
    since = sync.owed[file.path]
    await notifications.until(lambda: server.offers(_PULL) or _is_answered(server, file, since))
    latest = notifications.pushed(file.path)
    if latest and latest.version == version:
        return _take_push(server, sync, file)
    if server.offers(_PULL) or notifications.versions_pushes:
        return await auto(server, sync, file)
    return _unless_empty(server, _take_push(server, sync, file))


async def flycheck(server: Server, sync: DocumentSync, file: SourceFile) -> list[Raw]:
    """rust-analyzer's own findings are pulled; those of `cargo check` come by push."""
    notifications = server.notifications

    def is_idle() -> bool:
        checking = any(token.startswith(_FLYCHECK) for token in notifications.working)
        # A caller that left may have asked for a run that has not begun. Ours would cut it off.
        is_due = notifications.status.get(_ASKED_AT) == notifications.begun[_FLYCHECK]
        return bool(notifications.status.get("quiescent")) and not (checking or is_due)

    def is_broken() -> bool:
        said = notifications.status.get("message") or ""
        return notifications.status.get("health") == "error" or "cargo check failed" in said

    await notifications.until(
        lambda: is_idle() or (is_broken() and _ASKED_AT in notifications.status)
    )
    sync.documents.send(file)
    # One run checks the whole workspace, and holds until a file changes.
    run = (_FLYCHECK, sync.cursor)

    async def check() -> None:
        status = notifications.status
        status[_ASKED_AT] = notifications.begun[_FLYCHECK]
        server.notify("rust-analyzer/runFlycheck", {"textDocument": None})
        await notifications.until(
            lambda: is_broken() or is_idle() or notifications.status is not status
        )
        status[_FLYCHECK] = run
        status.pop(_CRATES, None)

    if notifications.status.get(_FLYCHECK) != run or file.path not in sync.journal.files:
        await check()
    pulled: list[Raw] = []
    # A new status, as when a build script changed, can cut a run short. That run reports its end
    # too, but its findings are not whole.
    while not is_broken():
        begun = notifications.begun[_FLYCHECK]
        pulled = await pull(server, sync, file)
        if is_idle() and (notifications.status.get(_FLYCHECK), notifications.begun[_FLYCHECK]) == (
            run,
            begun,
        ):
            break
        await notifications.until(lambda: is_broken() or is_idle())
        if notifications.status.get(_FLYCHECK) != run:
            await check()
    if is_broken():
        # Its status says only that it failed. What cargo said is in its log.
        said = [line[:300] for line in notifications.log if re.search(r"error:|-->", line)][-4:]
        lines = [str(notifications.status.get("message"))[:600], *dict.fromkeys(said)]
        cause = "\n  ".join(lines)
        raise server.fault(
            f"could not check the project: {cause}\nFix Cargo.toml, or run `cargo fetch`"
        )
    if any(found.get("code") == "unlinked-file" for found in pulled):
        raise Failure(
            "unconfirmed",
            f"No crate includes {server.rules.name(file.path)}, so nothing compiles it. "
            "Declare it with `mod`, or in Cargo.toml.",
            outside_project=True,
        )
    latest = notifications.pushed(file.path)
    compiled = latest.diagnostics if latest else []
    # Kept with the status, because a reload of the workspace replaces both.
    crates = notifications.status.setdefault(_CRATES, Crates(server, sync.journal.files))
    await crates.require_checked(file.path)
    told = {_fault_of(found) for found in compiled}
    own = [found for found in pulled if _fault_of(found) not in told]
    # Its own errors help in an unsaved text. Of a saved one, the compiler is the judge.
    return compiled + [found for found in own if server.has_editor or found.get("severity") != 1]


async def _require_included(server: Server, sync: DocumentSync, file: SourceFile) -> None:
    start = [{"line": 0, "character": 0}]
    subject = {"textDocument": sync.documents.identify(file.path), "positions": start}
    if await server.ask("textDocument/selectionRange", subject) is None:
        raise Failure(
            "unconfirmed",
            f"The project's `exclude` keeps {server.id} from checking this file.",
            outside_project=True,
        )


async def _send_alone(server: Server, sync: DocumentSync, file: SourceFile) -> int:
    """Send the file once no earlier push for it can still be on its way."""
    # Taken off first: a push that never comes fails one call, not all later ones.
    if (since := sync.owed.pop(file.path, None)) is not None:
        await server.notifications.until(lambda: _is_answered(server, file, since))
    if file.path in sync.documents.unconfirmed:
        sync.documents.close(file.path)
        subject = {"textDocument": sync.documents.identify(file.path)}
        for _ in range(2):  # One round trip can overtake a validation that has already begun.
            with suppress(Failure):
                await server.ask("textDocument/documentSymbol", subject)
    sync.owed[file.path] = server.notifications.push_count
    return sync.documents.send(file, even_unchanged=True)


def _is_answered(server: Server, file: SourceFile, since: int) -> bool:
    latest = server.notifications.pushed(file.path)
    return latest is not None and latest.number > since


def _take_push(server: Server, sync: DocumentSync, file: SourceFile) -> list[Raw]:
    del sync.owed[file.path]
    sync.documents.unconfirmed.discard(file.path)
    latest = server.notifications.pushed(file.path)
    assert latest is not None
    return latest.diagnostics


def _fault_of(found: Raw) -> tuple[object, object]:
    return found.get("code"), found["range"]["start"]["line"]


def _unless_empty(server: Server, found: list[Raw]) -> list[Raw]:
    if not found:
        raise Failure(
            "unconfirmed",
            f"{server.id} reported nothing, but has no way to confirm that it finished. "
            "Run the project's own checker to be sure.",
        )
    return found


BARRIERS: dict[Barrier, Callable[[Server, DocumentSync, SourceFile], Awaitable[list[Raw]]]] = {
    "auto": auto,
    "pull": pull,
    "push": push,
    "reopen": reopen,
    "next-push": next_push,
    "tsserver": tsserver,
    "flycheck": flycheck,
    "none": none,
    "navigation-only": navigation_only,
}

BY_REQUEST: tuple[Barrier, ...] = ("pull", "tsserver")
ONE_AT_A_TIME: tuple[Barrier, ...] = ("flycheck",)
"""A second file's check would cancel the first."""
