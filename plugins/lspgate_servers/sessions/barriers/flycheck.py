"""rust-analyzer's own findings are pulled; those of `cargo check` come by push."""

import re

from lspgate.api import Failure, SourceFile
from lspgate_servers.sessions.barriers import Barrier
from lspgate_servers.sessions.barriers.pull import pull
from lspgate_servers.sessions.crates import Crates
from lspgate_servers.sessions.notifications import Raw
from lspgate_servers.sessions.server import Server
from lspgate_servers.sessions.sync import DocumentSync

_FLYCHECK = "rust-analyzer/flycheck"
_ASKED_AT = "runs begun when one was last asked for"
_CRATES = "crates"


async def flycheck(server: Server, sync: DocumentSync, file: SourceFile) -> list[Raw]:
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


def _fault_of(found: Raw) -> tuple[object, object]:
    return found.get("code"), found["range"]["start"]["line"]


BARRIER = Barrier(flycheck, one_at_a_time=True)
