"""The exchanges that prove a verdict complete, and true to the content just sent.

Each takes a server whose mirror has caught up, sends the file, and returns raw diagnostics.
"""

import re
from collections.abc import Awaitable, Callable
from contextlib import suppress

from lspgate.api import Failure, SourceFile
from lspgate_lsp.catalog.records import Barrier
from lspgate_lsp.servers.crates import Crates
from lspgate_lsp.servers.inbox import Raw
from lspgate_lsp.servers.mirror import Mirror
from lspgate_lsp.servers.server import Server

_PULL = "textDocument/diagnostic"
_FLYCHECK = "rust-analyzer/flycheck"
_CRATES = "crates"
_GO_CONSTRAINT = re.compile(r"^//(go:build| \+build) ", re.MULTILINE)
_TS_SEVERITIES = {"error": 1, "warning": 2, "message": 3, "suggestion": 4}


async def pull(server: Server, mirror: Mirror, file: SourceFile) -> list[Raw]:
    mirror.documents.send(file)
    try:
        report = await server.ask(_PULL, {"textDocument": mirror.documents.identify(file.path)})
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
    return list(report["items"])


async def tsserver(server: Server, mirror: Mirror, file: SourceFile) -> list[Raw]:
    mirror.documents.send(file)
    subject = {"file": server.rules.to_uri(file.path)}
    found = []
    for request in ("syntacticDiagnosticsSync", "semanticDiagnosticsSync"):
        command = {"command": "typescript.tsserverRequest", "arguments": [request, subject]}
        reply = await server.ask("workspace/executeCommand", command)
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


async def push(server: Server, mirror: Mirror, file: SourceFile) -> list[Raw]:
    """The push that names the version just sent."""
    version = mirror.documents.send(file, even_unchanged=True)

    def verdict() -> list[Raw] | None:
        latest = server.inbox.pushed(file.path, versioned=True)
        return latest.diagnostics if latest and latest.version == version else None

    await server.inbox.until(lambda: verdict() is not None)
    return verdict() or []


async def reopen(server: Server, mirror: Mirror, file: SourceFile) -> list[Raw]:
    """For servers that reread what a file includes only when it is opened."""
    mirror.documents.close(file.path)
    return await push(server, mirror, file)


async def next_push(server: Server, mirror: Mirror, file: SourceFile) -> list[Raw]:
    """With no versions, one change is in flight per file, and the next push is its verdict."""
    await _send_alone(server, mirror, file)
    await server.inbox.until(lambda: _is_answered(server, file, mirror.owed[file.path]))
    return _take_push(server, mirror, file)


async def none(server: Server, mirror: Mirror, file: SourceFile) -> list[Raw]:
    """Findings are worth telling, but nothing proves that an empty list is the last word."""
    return _unless_empty(server, await next_push(server, mirror, file))


async def navigation_only(server: Server, mirror: Mirror, file: SourceFile) -> list[Raw]:
    raise Failure(
        "unsupported-language",
        f"{server.id} serves navigation only: it gives no verdict to rely on. "
        "Run the project's own checker.",
    )


async def auto(server: Server, mirror: Mirror, file: SourceFile) -> list[Raw]:
    """The strongest barrier that the server turns out to offer."""
    inbox = server.inbox
    if server.offers(_PULL):
        return await pull(server, mirror, file)
    if inbox.versions_pushes:
        return await reopen(server, mirror, file)
    version = await _send_alone(server, mirror, file)
    since = mirror.owed[file.path]
    await inbox.until(lambda: server.offers(_PULL) or _is_answered(server, file, since))
    latest = inbox.pushed(file.path)
    if latest and latest.version == version:
        return _take_push(server, mirror, file)
    if server.offers(_PULL) or inbox.versions_pushes:
        return await auto(server, mirror, file)
    return _unless_empty(server, _take_push(server, mirror, file))


async def flycheck(server: Server, mirror: Mirror, file: SourceFile) -> list[Raw]:
    """rust-analyzer's own findings are pulled; those of `cargo check` come by push."""
    inbox = server.inbox

    def is_idle() -> bool:
        checking = any(token.startswith(_FLYCHECK) for token in inbox.working)
        return bool(inbox.status.get("quiescent")) and not checking

    def is_broken() -> bool:
        said = inbox.status.get("message") or ""
        return inbox.status.get("health") == "error" or "cargo check failed" in said

    await inbox.until(is_idle)
    mirror.documents.send(file)
    # One run checks the whole workspace, and holds until a file changes.
    run = (_FLYCHECK, mirror.cursor)

    async def check() -> None:
        status, begun = inbox.status, inbox.begun[_FLYCHECK]
        server.notify("rust-analyzer/runFlycheck", {"textDocument": None})
        await inbox.until(lambda: is_broken() or (inbox.begun[_FLYCHECK] > begun and is_idle()))
        status[_FLYCHECK] = run
        status.pop(_CRATES, None)

    if inbox.status.get(_FLYCHECK) != run or file.path not in mirror.journal.files:
        await check()
    pulled: list[Raw] = []
    # After a new status, as when a build script changed, it starts a run of its own. The run that
    # this cuts short reports its end too, but its findings are not whole.
    while not is_broken():
        begun = inbox.begun[_FLYCHECK]
        pulled = await pull(server, mirror, file)
        if is_idle() and (inbox.status.get(_FLYCHECK), inbox.begun[_FLYCHECK]) == (run, begun):
            break
        await inbox.until(lambda: is_broken() or is_idle())
        if inbox.status.get(_FLYCHECK) != run:
            await check()
    if is_broken():
        # Its status says only that it failed. What cargo said is in its log.
        said = [line[:300] for line in inbox.log if re.search(r"error:|-->", line)][-4:]
        lines = [str(inbox.status.get("message"))[:600], *dict.fromkeys(said)]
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
    latest = inbox.pushed(file.path)
    compiled = latest.diagnostics if latest else []
    # Kept with the status, because a reload of the workspace replaces both.
    crates = inbox.status.setdefault(_CRATES, Crates(server, mirror.journal.files))
    await crates.require_checked(file.path)
    told = {_fault_of(found) for found in compiled}
    return compiled + [found for found in pulled if _fault_of(found) not in told]


async def _send_alone(server: Server, mirror: Mirror, file: SourceFile) -> int:
    """Send the file once no earlier push for it can still be on its way."""
    # Taken off first: a push that never comes fails one call, not all later ones.
    if (since := mirror.owed.pop(file.path, None)) is not None:
        await server.inbox.until(lambda: _is_answered(server, file, since))
    if file.path in mirror.documents.unsettled:
        mirror.documents.close(file.path)
        subject = {"textDocument": mirror.documents.identify(file.path)}
        for _ in range(2):  # One round trip can overtake a validation that has already begun.
            with suppress(Failure):
                await server.ask("textDocument/documentSymbol", subject)
    mirror.owed[file.path] = server.inbox.push_count
    return mirror.documents.send(file, even_unchanged=True)


def _is_answered(server: Server, file: SourceFile, since: int) -> bool:
    latest = server.inbox.pushed(file.path)
    return latest is not None and latest.number > since


def _take_push(server: Server, mirror: Mirror, file: SourceFile) -> list[Raw]:
    del mirror.owed[file.path]
    mirror.documents.unsettled.discard(file.path)
    latest = server.inbox.pushed(file.path)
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


BARRIERS: dict[Barrier, Callable[[Server, Mirror, SourceFile], Awaitable[list[Raw]]]] = {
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
