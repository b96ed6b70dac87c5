"""Writing all of a transaction's files or none, also across a crash.

The old bytes go into a journal before the first write. The receipt is the commit: a journal that
is found without one is rolled back, as far as `rollback.py` finds that safe.
"""

import base64
import os
import secrets
from collections.abc import AsyncIterator, Mapping, Sequence
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from pathlib import Path
from typing import Any

from lspgate.api import Call, Failure, Store, counted
from lspgate.api.results import some_of
from lspgate.system.locks import locked_async
from lspgate_repairs.later_work import index_entries, new_words
from lspgate_repairs.plans import Move, folder_of
from lspgate_repairs.rollback import Outcome, moves_of, roll_back
from lspgate_repairs.staging import Rewrite, digest, outcome
from lspgate_repairs.writes import DRAFT, Writes, remove_empty_folders

NAME = "journal.json"

_FORMAT = 3
_OLDER = (1, 2)
"""Both only edit files. Format 1 has no record of its writes, so none of them is ever undone."""
_NAMED_FILES = 20


def journal_path(call: Call) -> Path:
    return folder_of(call) / NAME


def is_half_applied(call: Call) -> bool:
    return os.access(f"{folder_of(call)}/{NAME}", os.F_OK)


def read_journal(path: Path) -> dict[str, Any]:
    return Store(path, _FORMAT, _OLDER).read()


@asynccontextmanager
async def exclusively(call: Call) -> AsyncIterator[None]:
    """One repair at a time in a workspace. The lock also binds another installation's daemon."""
    async with AsyncExitStack() as stack:
        try:
            folder_of(call).mkdir(parents=True, exist_ok=True)
            await stack.enter_async_context(locked_async(folder_of(call) / "writing.lock"))
        except OSError as error:
            cause = f"{error.filename} cannot be opened ({error.strerror})."
            raise Failure("bad-state", f"{cause} Fix that and try again.") from error
        yield


async def commit(
    call: Call,
    action: str,
    rewrites: Sequence[Rewrite],
    moves: Sequence[Move],
    facts: Mapping[str, Any],
) -> str:
    """Write and move the files, and return the receipt's id. The caller holds the lock."""
    path, run, rules = journal_path(call), secrets.token_hex(8), call.place.rules
    since = await call.receipts.last_seq(writable=True)
    paths = [*(each.path for each in rewrites), *(end for move in moves for end in move)]
    index = await index_entries(call, paths)
    content = await outcome(call.renewed(), rewrites, moves)
    written = [each for each in rewrites if each.after is not None]
    with Store(path, _FORMAT).edit() as journal:
        journal.update(place=call.place.name, workspace=call.workspace, run=run, since=since)
        journal.update(plan_id=facts.get("plan_id"), index=index, words=new_words(rewrites, moves))
        journal["files"] = {
            each.path: {
                "before": None if each.before is None else base64.b64encode(each.before).decode(),
                "after": digest(each.after),
            }
            for each in written
        }
        journal["deletions"] = [
            (each.path, rules.join(call.place.boundary(each.path) or "", f"{run}-{n}".join(DRAFT)))
            for n, each in enumerate(rewrites)
            if each.after is None
        ]
        journal["moves"] = moves
    writes = Writes(call, run)
    try:
        await writes.check_replaceable(list(journal["files"]))
        for each in written:
            await writes.write(each)
        await writes.move(moves_of(journal))
        entry = await call.receipts.record(
            "repair",
            action=action,
            outcome="applied",
            content={call.show(path): digest(data) for path, data in content.items()},
            facts={**facts, "run": run},
        )
    except Failure as failure:
        try:
            message = await _abort(call, journal, writes.done)
        except Failure as second:
            message = f"{failure.message} The repair may be half applied, until the next call."
            raise Failure(second.reason, message) from second
        raise Failure(failure.reason, f"{failure.message} {message}", **failure.data) from failure
    with suppress(Failure):  # It is applied. The next call tries this again.
        await _finish(call, journal)
    return entry.receipt_id


async def recover(call: Call) -> str | None:
    """Finish with a repair that was cut off, and say what was done. The caller holds the lock."""
    path = journal_path(call)
    journal = read_journal(path)
    if not journal:
        return None
    try:
        plan_id, run = journal["plan_id"], journal["run"]
        entries = await call.receipts.entries(since=journal["since"], kinds=("repair",))
        if any(entry.facts.get("run") == run for entry in entries):
            await _finish(call, journal)
            return None
        undone = await roll_back(call, journal)
    except (KeyError, TypeError, ValueError) as error:
        raise Failure("bad-state", f"{path} is damaged. Restore it or move it away.") from error
    which = f"The repair {plan_id}" if plan_id else "A repair"
    return f"{which} was cut off, and {await _record_rollback(call, journal, undone)}"


async def _finish(call: Call, journal: Mapping[str, Any]) -> None:
    """What follows the commit, since it could not be undone."""
    for _, aside in journal.get("deletions", ()):
        await call.place.write(await call.place.admit(aside), None)
    for old, _ in moves_of(journal):
        await remove_empty_folders(call, old)
    _close(call, journal["run"])


async def _abort(call: Call, journal: Mapping[str, Any], written: Sequence[str]) -> str:
    """Undo a repair that cannot go on, and say how that leaves the files."""
    undone = await roll_back(call, journal)
    if set(written).isdisjoint(undone.left):
        _close(call, journal["run"])
        if not (restored := len({*written, *undone.restored})):
            return "Nothing was written."
        return f"The repair had written {counted(restored, 'file')}, and has been rolled back."
    message = await _record_rollback(call, journal, undone)
    return f"The repair had written {counted(len(written), 'file')}, and {message}"


async def _record_rollback(call: Call, journal: Mapping[str, Any], undone: Outcome) -> str:
    """Store the rollback's receipt. Returns the rest of a sentence about the repair."""
    run, left = journal["run"], [call.show(path) for path in undone.left]
    await call.receipts.record(
        "action" if undone.obstacle else "rollback",
        action="repair.recover",
        outcome="left" if undone.obstacle else "rolled-back",
        facts={"plan_id": journal["plan_id"], "run": run, "left": left},
    )
    kept = folder_of(call) / f"undone-{run}.json"
    if left:
        journal_path(call).rename(kept)
    _close(call, run)
    if not left:
        return "has been rolled back."
    how = f"is not rolled back: {undone.obstacle}" if undone.obstacle else "has been rolled back"
    return (
        f"{how}. These files differ from before the repair and are left as they are, "
        f"so check them: {some_of(left, _NAMED_FILES)}. Their old bytes are in {kept}."
    )


def _close(call: Call, run: str) -> None:
    journal_path(call).unlink(missing_ok=True)
    Writes(call, run).forget()
