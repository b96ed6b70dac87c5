"""What a change broke or fixed."""

from collections.abc import Sequence

from lspgate.api import Call, Failure, Result, Snapshot, changes_of, counted
from lspgate_repairs.plans import Transaction, after_moves

_SHOWN_FINDINGS = 20


async def check_applied(
    call: Call, before: Snapshot | None, transaction: Transaction, files: Sequence[str]
) -> Result:
    """Fresh diagnostics. Whatever happens here, the repair has been applied."""
    try:
        now = await changes_of(call).snapshot(call)
        written = [after_moves(f.file, transaction.moves) for f in transaction.files if f.after]
        if before is None or not all(map(now.get, written)):
            raise Failure("incomplete", "Not all of them have a known past. Run `lspgate check`.")
        baseline = now.with_ids({file: before.get(file) for file in files})
        judgement = await changes_of(call).judge(call, baseline)
    except Failure as failure:
        text = f"The files could not be checked afterwards: {failure.message}"
        return Result(text=text, data={"new_diagnostics": [], "checked": False})
    fresh = [found for verdict in judgement.verdicts for found in verdict.diagnostics]
    new = sorted((each.diagnostic for each in judgement.new), key=lambda found: found.rank())
    gaps = [gap for verdict in judgement.verdicts for gap in verdict.gaps]
    lines = [found.describe() for found in new[:_SHOWN_FINDINGS]]
    if len(new) > len(lines):
        lines.append(f"… {len(new) - len(lines):,} more.")
    if new:
        lines.insert(0, f"It brought {counted(len(new), 'new finding')}:")
    if gaps:
        lines.append(f"Not everything could be checked afterwards: {gaps[0].message}")
    elif not new:
        older = sum(found.severity == "error" for found in fresh)
        rest = f", with {counted(older, 'older error')} left" if older else ""
        lines.append(
            f"No new error or warning in {counted(len(judgement.verdicts), 'file')}{rest}."
        )
    data = {"new_diagnostics": [vars(found) for found in new], "checked": not gaps}
    return Result(text="\n".join(lines), diagnostics=fresh, data=data)
