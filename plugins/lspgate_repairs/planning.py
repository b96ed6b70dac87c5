"""The actions that stage a plan and show it. None of them writes to the workspace."""

from collections.abc import Awaitable, Callable, Sequence

from lspgate.api import Call, Failure, Location, Result
from lspgate_repairs.edits import Point
from lspgate_repairs.fixes import propose_fixes
from lspgate_repairs.old_name import note_on, remaining_uses
from lspgate_repairs.plans import Transaction, load_transaction, save_plan
from lspgate_repairs.proposals import Proposal
from lspgate_repairs.rename import last_name, propose_rename
from lspgate_repairs.schemas import Choice, Plan, Rename
from lspgate_repairs.staging import stage_all

_DIFF_LINES = 120
_DIFF_WIDTH = 300


async def plan(call: Call, params: Plan) -> Result:
    if params.diagnosticCode is None:
        return await rename(call, Rename.model_validate(params.model_dump(exclude_none=True)))
    code, line, span = params.diagnosticCode, params.line, params.range

    def wanted(start: Point, end: Point) -> bool:
        if line is not None and not start[0] < line <= end[0] + 1:
            return False
        return span is None or (start <= span.end.point and span.start.point <= end)

    staged = await _stage_all(
        call, params.uri, lambda: propose_fixes(call, params.uri, code, wanted)
    )
    return _offer(call, staged)


async def rename(call: Call, params: Rename) -> Result:
    proposals: list[Proposal] = []

    async def propose() -> list[Proposal]:
        made = await propose_rename(call, params.uri, params.symbol, params.new_name, params.line)
        if made.gaps:
            raise Failure("incomplete", " ".join(made.gaps))
        proposals.append(made)
        return proposals

    staged = await _stage_all(call, params.uri, propose)
    left = await remaining_uses(call, last_name(params.symbol), staged[0], proposals[0].skipped)
    return _offer(call, staged, left, [*proposals[0].doubts, *proposals[0].notes])


async def show(call: Call, params: Choice) -> Result:
    transaction = load_transaction(call, params.plan_id, params.transaction_index)
    for each in transaction.files:
        await call.place.admit(call.locate(each.file))  # Another account may have planned it.
    data = {"plan_id": params.plan_id, "transaction": transaction.to_json()}
    return Result(text=transaction.diff.removesuffix("\n"), data=data)


async def _stage_all(
    call: Call, path: str, propose: Callable[[], Awaitable[Sequence[Proposal]]]
) -> list[Transaction]:
    transactions = [made for _, made in await stage_all(call, path, propose) if made]
    if not transactions:
        raise Failure("no-repair", "That would change nothing.")
    return transactions


def _offer(
    call: Call,
    transactions: Sequence[Transaction],
    left: Sequence[Location] = (),
    notes: Sequence[str] = (),
) -> Result:
    plan_id = save_plan(call, transactions)
    listed = [{"index": index, **each.to_json()} for index, each in enumerate(transactions)]
    data = {"plan_id": plan_id, "transactions": listed}
    return Result(text=_describe(plan_id, transactions, left, notes), locations=left, data=data)


def _describe(
    plan_id: str,
    transactions: Sequence[Transaction],
    left: Sequence[Location],
    notes: Sequence[str],
) -> str:
    several = len(transactions) > 1
    lines = [f"Staged {plan_id}. Nothing is written yet."]
    lines += [f"[{index}] {each.title} ({each.size()})" for index, each in enumerate(transactions)]
    diff = transactions[0].diff.removesuffix("\n").split("\n")
    lines += ["", *(["The diff of [0]:"] if several else [])]
    lines += [line.rstrip("\r")[:_DIFF_WIDTH] for line in diff[:_DIFF_LINES]]
    if len(diff) > _DIFF_LINES:
        lines.append(f"… {len(diff) - _DIFF_LINES:,} more lines: `lspgate repair show {plan_id}`")
    lines += ["", note_on(left)] if left else []
    choice = ", with another number at the end for another choice" if several else ""
    return "\n".join(
        [*lines, *notes, "", f"To apply it: `lspgate repair apply {plan_id}`{choice}."]
    )
