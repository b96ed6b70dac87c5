"""One call that changes code: propose, pass the gate, try, apply, and tell."""

import re
from dataclasses import replace
from typing import Any

from lspgate.api import Call, Failure, Result, servers_of
from lspgate_repairs.applying import apply, ask_gate, listed
from lspgate_repairs.checking import foresee
from lspgate_repairs.diffs import short_diff
from lspgate_repairs.fixes import propose_fix
from lspgate_repairs.moves.propose import propose_move
from lspgate_repairs.old_name import note_on, remaining_uses
from lspgate_repairs.proposals import Proposal, refusal
from lspgate_repairs.rename import last_name, propose_rename
from lspgate_repairs.schemas import Change
from lspgate_repairs.staging import stage_all
from lspgate_repairs.symbols import propose_edit

TOOL = "LspEdit"

_REFACTORINGS = ("rename", "move")
"""These are meant to break nothing."""
_ADVICE_TO_RUN = re.compile(
    r"(?:(?<=[.?] )|^)(?:(?![.?] ).)*`lspgate [^`]*`(?:(?![.?] ).)*\.? ?", re.M
)


async def change(call: Call, action: str, params: Change) -> Result:
    try:
        return await _change(call, action, params)
    except Failure as failure:
        raise Failure(failure.reason, _said(action, failure.message), **failure.data) from failure


async def _change(call: Call, action: str, params: Change) -> Result:
    async def propose() -> list[Proposal]:
        return [await _propose(call, params)]

    [(proposal, transaction)] = await stage_all(call, params.file_path or call.place.root, propose)
    gaps = [*proposal.gaps, *proposal.doubts]
    if gaps and not (params.force and transaction):
        way = "Force it to go on anyway." if transaction else "Make the change by hand."
        cause = f"{proposal.title}: this may be incomplete or wrong"
        raise refusal("incomplete", cause, "\n".join([way, *gaps]))
    if transaction is None:
        data: dict[str, Any] = {"files": [], "moves": [], "diff": "", "new_diagnostics": []}
        return Result(text="\n".join(["That changes nothing.", *proposal.notes]), data=data)
    await ask_gate(call, action, transaction)
    notes = [*(f"Incomplete: {gap}" for gap in gaps), *proposal.notes]
    left = []
    if params.kind == "rename":
        left = await remaining_uses(
            call, last_name(params.symbol or ""), transaction, proposal.skipped
        )
    notes += [note_on(left)] if left else []

    is_guarded = params.kind in _REFACTORINGS and not params.force
    kinds = servers_of(call).kinds(call)
    # A server that reads only the disk would need a replica, which is too slow for a mere count.
    is_slow = transaction.moves or any(kinds.needs_disk(each.file) for each in transaction.files)
    tried = await foresee(call, transaction, bool(is_slow) and not (is_guarded or params.dry_run))
    if is_guarded and tried.breaks:
        done = await tried.result(call, is_applied=False)
        told = "\n".join(["Force it to go on anyway.", done.text, *notes])
        raise refusal("new-errors", f"{proposal.title}: this would break code", told, **done.data)
    if params.dry_run:
        done = await tried.result(call, is_applied=False)
        head = f"Dry run: {proposal.title} ({transaction.size()}). Nothing was written."
    else:
        done = await apply(call, action, transaction, {"kind": params.kind, "force": params.force})
        head = (
            f"Applied: {proposal.title} ({transaction.size()}). Receipt: {done.data['receipt_id']}"
        )
    ending = _said(action, "\n".join([done.text, *notes]))
    data = listed(transaction) | done.data | {"diff": transaction.diff, "dry_run": params.dry_run}
    data["not_edited"] = [call.show(path) for path in proposal.skipped]
    text = "\n".join([head, *short_diff(transaction.diff), ending])
    return replace(done, text=text, locations=left, data=data)


async def _propose(call: Call, params: Change) -> Proposal:
    path = params.file_path
    if params.kind == "move":
        return await propose_move(call, path or "", params.new_path or "")
    path = path and await call.place.admit(path)
    if params.kind == "fix":
        return await propose_fix(call, path or "", params.code, params.line)
    if params.kind == "rename":
        return await propose_rename(
            call, path, params.symbol or "", params.new_name or "", params.line
        )
    return await propose_edit(call, params.model_copy(update={"file_path": path}))


def _said(action: str, message: str) -> str:
    """The tool's caller may have no shell, so advice to run a command is not passed on."""
    if action != TOOL or "`lspgate " not in message:
        return message
    rest = "\n".join(filter(None, _ADVICE_TO_RUN.sub("", message).splitlines()))
    return f"{rest.rstrip()}\nIf you cannot mend that, tell the person."
