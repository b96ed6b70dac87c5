"""Writing all of a transaction's files or none, also across a crash.

The old bytes go into a journal before the first write. The receipt is the commit: a journal that
is found without one is rolled back.
"""

import asyncio
import base64
import fcntl
import hashlib
import os
import secrets
from collections.abc import AsyncIterator, Mapping, Sequence
from contextlib import asynccontextmanager
from pathlib import Path
from typing import Any

from lspgate.api import Call, Failure, Store
from lspgate_law.registry import law_of
from lspgate_law.repairs.plans import folder_of
from lspgate_law.repairs.staging import Rewrite, refusal

NAME = "journal.json"

_FORMAT = 1
_DRAFT = (".lspgate-", ".tmp")
"""How the name of a place's half-written file begins and ends."""


def journal_path(call: Call) -> Path:
    return folder_of(call) / NAME


def is_half_applied(call: Call) -> bool:
    return os.access(f"{folder_of(call)}/{NAME}", os.F_OK)


def read_journal(path: Path) -> dict[str, Any]:
    return Store(path, _FORMAT).read()


@asynccontextmanager
async def exclusively(call: Call) -> AsyncIterator[None]:
    """One repair at a time in a workspace. The lock also binds another installation's daemon."""
    try:
        lock = (folder_of(call) / "writing.lock").open("w")
    except OSError as error:
        message = f"{error.filename} cannot be opened ({error.strerror}). Fix that and try again."
        raise Failure("bad-state", message) from error
    with lock:
        while True:
            try:
                fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
                break
            except BlockingIOError:
                await asyncio.sleep(0.02)
        yield


async def commit(call: Call, rewrites: Sequence[Rewrite], facts: Mapping[str, Any]) -> str:
    """Write the files and return the receipt's id. The caller holds the lock."""
    law, path, run = law_of(call), journal_path(call), secrets.token_hex(8)
    law.ready()
    with Store(path, _FORMAT).edit() as journal:
        journal.update(place=call.place.name, workspace=call.workspace, run=run, since=law.seq)
        journal["plan_id"] = facts["plan_id"]
        journal["files"] = {
            each.before.path: {
                "before": base64.b64encode(each.before.data).decode(),
                "after": each.after.digest,
            }
            for each in rewrites
        }
    try:
        for each in rewrites:
            # Many files take a while on a distant place, and an editor may save in that time.
            if await _content(call, each.before.path) != each.before.data:
                cause = f"{call.show(each.before.path)} changed while the repair was applied"
                raise refusal("stale", cause, "Plan again.")
            await call.place.write(each.after.path, each.after.data)
        entry = law.record(
            call,
            "repair",
            action="repair.apply",
            outcome="applied",
            content={call.show(each.after.path): each.after.digest for each in rewrites},
            facts={**facts, "run": run},
        )
    except Failure as failure:
        try:
            await _roll_back(call, journal)
        except Failure as second:
            message = (
                f"{failure.message} The repair is half applied, until the next call undoes it."
            )
            raise Failure(second.reason, message) from second
        path.unlink()
        raise
    path.unlink()
    return entry.receipt_id


async def recover(call: Call) -> str | None:
    """Finish with a repair that was cut off, and say what was done. The caller holds the lock."""
    path = journal_path(call)
    journal = read_journal(path)
    if not journal:
        return None
    try:
        plan_id, run = journal["plan_id"], journal["run"]
        entries = law_of(call).entries(since=journal["since"], kinds=("repair",))
        if any(entry.facts.get("run") == run for entry in entries):
            path.unlink()
            return None
        await _remove_drafts(call, journal["files"])
        left = await _roll_back(call, journal)
    except (KeyError, TypeError, ValueError) as error:
        raise Failure("bad-state", f"{path} is damaged. Restore it or move it away.") from error
    facts = {"plan_id": plan_id, "run": run, "left": left}
    law_of(call).record(
        call, "rollback", action="repair.recover", outcome="rolled-back", facts=facts
    )
    told = f"The repair {plan_id} was cut off, and has been rolled back."
    if not left:
        path.unlink()
        return told
    kept = path.rename(path.with_name(f"undone-{run}.json"))
    return (
        f"{told} These files were changed since and are left as they are, so check them: "
        f"{', '.join(left)}. Their old bytes are in {kept}."
    )


async def _roll_back(call: Call, journal: Mapping[str, Any]) -> list[str]:
    """Restore each file that holds the repair's bytes. Returns those that hold someone else's."""
    left = []
    for path, saved in journal["files"].items():
        before, now = base64.b64decode(saved["before"]), await _content(call, path)
        if now is not None and hashlib.sha256(now).hexdigest() == saved["after"]:
            await call.place.write(await call.place.admit(path), before)
        elif now != before:
            left.append(call.show(path))
    # The call may already hold the tree's journal, and must see these writes.
    await call.renewed().journal()
    return left


async def _content(call: Call, path: str) -> bytes | None:
    if (await call.place.kinds([path]))[0] != "file":
        return None
    return await call.place.read(await call.place.admit(path), call.config.limits.max_file_bytes)


async def _remove_drafts(call: Call, paths: Sequence[str]) -> None:
    rules = call.place.rules
    folders = set(map(rules.parent, paths))
    for path in [each for each in (await call.journal()).files if each.endswith(_DRAFT[1])]:
        folder, name = rules.split(path)
        if folder in folders and name.startswith(_DRAFT[0]):
            await call.place.write(await call.place.admit(path), None)
