"""`repair apply`: the one way in which lspgate writes source files."""

import asyncio
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

from lspgate.api import Attempt, Call, Denial, Failure, Result, Snapshot, changes_of, counted
from lspgate_paths import POSIX
from lspgate_repairs.journal import commit, exclusively, recover
from lspgate_repairs.plans import Transaction, load_transaction
from lspgate_repairs.schemas import Choice
from lspgate_repairs.staging import admit, refusal, rewrite

_SHOWN_FINDINGS = 20


async def apply(call: Call, params: Choice) -> Result:
    transaction = load_transaction(call, params.plan_id, params.transaction_index)
    paths = [await admit(call, call.locate(each.file)) for each in transaction.files]
    ruling = await call.host.ask_gate(call, Attempt("edit", "repair.apply", "write", paths))
    if isinstance(ruling, Denial):
        raise Failure("gate", ruling.message, **ruling.data)
    before = None
    with suppress(Failure):  # The check afterwards then says that it could not be made.
        before = await changes_of(call).snapshot(call)
    # A caller who gives up must not leave the files half written.
    receipt_id = await asyncio.shield(_write(call, params, transaction, paths))
    checked = await _check(call.renewed(), before, [each.file for each in transaction.files])
    text = (
        f"Applied: {transaction.title.rstrip('.')} ({transaction.size()}).\nReceipt: {receipt_id}"
    )
    data = {
        "plan_id": params.plan_id,
        "transaction_index": params.transaction_index,
        "receipt_id": receipt_id,
        "files": [each.file for each in transaction.files],
    }
    return replace(checked, text=f"{text}\n{checked.text}", data=data | checked.data)


async def _write(call: Call, params: Choice, transaction: Transaction, paths: Sequence[str]) -> str:
    async with exclusively(call):
        await recover(call)
        rewrites = []
        for path, planned, kind in zip(
            paths, transaction.files, await call.place.kinds(paths), strict=True
        ):
            file = await call.read(path) if kind == "file" else None
            if file is None or file.digest != planned.before or call.show(path) != planned.file:
                done = file is not None and file.digest == planned.after
                how = "already holds this repair" if done else "has changed since it was planned"
                raise refusal(
                    "stale", f"{planned.file} {how}", "Plan again if there is more to do."
                )
            rewrites.append(rewrite(call, file, planned.edits))
        if locked := await _read_only(call, paths):
            cause = f"{call.show(locked[0])} is read-only"
            raise refusal("read-only", cause, "Make it writable, then apply the plan again.")
        facts = {
            **params.model_dump(),
            "source": transaction.source,
            "codes": [transaction.code] if transaction.code else [],
            "before": {each.file: each.before for each in transaction.files},
        }
        return await commit(call, rewrites, facts)


async def _read_only(call: Call, paths: Sequence[str]) -> list[str]:
    """Where this cannot be told beforehand, the write fails and the others are rolled back."""
    if call.place.rules is not POSIX or not await call.place.which(["find"]):
        return []
    unwritable = [word for bit in ("-200", "-020", "-002") for word in ("!", "-perm", bit)]
    done = await call.place.run(["find", *paths, "-prune", *unwritable], call.place.root)
    return done.stdout.decode(errors="replace").splitlines()


async def _check(call: Call, before: Snapshot | None, files: Sequence[str]) -> Result:
    """Fresh diagnostics. Whatever happens here, the repair has been applied."""
    try:
        now = await changes_of(call).snapshot(call)
        if before is None or not all(map(now.get, files)):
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
