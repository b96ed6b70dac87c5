"""Applying a transaction: the one way in which lspgate writes source files."""

import asyncio
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any

from lspgate.api import Attempt, Call, Denial, Failure, Result, changes_of
from lspgate_paths import POSIX
from lspgate_repairs.checking import check_applied
from lspgate_repairs.journal import commit, exclusively, recover
from lspgate_repairs.plans import Move, Transaction, after_moves, load_transaction
from lspgate_repairs.proposals import refusal
from lspgate_repairs.schemas import Choice
from lspgate_repairs.staging import admit, carried, resolve


async def apply_plan(call: Call, params: Choice) -> Result:
    transaction = load_transaction(call, params.plan_id, params.transaction_index)
    await ask_gate(call, "repair.apply", transaction)
    done = await apply(call, "repair.apply", transaction, params.model_dump())
    title = f"Applied: {transaction.title.rstrip('.')} ({transaction.size()})."
    text = f"{title}\nReceipt: {done.data['receipt_id']}\n{done.text}"
    return replace(done, text=text, data=params.model_dump() | done.data)


async def ask_gate(call: Call, action: str, transaction: Transaction) -> None:
    paths = await _paths(call, transaction)
    ruling = await call.host.ask_gate(call, Attempt("edit", action, "write", paths))
    if isinstance(ruling, Denial):
        raise Failure("gate", ruling.message, **ruling.data)


async def apply(
    call: Call, action: str, transaction: Transaction, facts: Mapping[str, Any]
) -> Result:
    """Write what the gate has allowed. The text says what that broke or fixed."""
    touched, before = [call.show(path) for path in await _paths(call, transaction)], None
    with suppress(Failure):  # The check afterwards then says that it could not be made.
        before = await changes_of(call).snapshot(call)
    # A caller who gives up must not leave the files half written.
    receipt_id = await asyncio.shield(_write(call, action, transaction, facts, touched))
    call = call.renewed()
    checked = await (await check_applied(call, before, transaction, touched)).result(call, True)
    return replace(checked, data={"receipt_id": receipt_id, **listed(transaction), **checked.data})


def listed(transaction: Transaction) -> dict[str, Any]:
    """The keys of a result that say what is written."""
    files = [after_moves(each.file, transaction.moves) for each in transaction.files]
    return {"files": files, "moves": [move._asdict() for move in transaction.moves]}


async def _paths(call: Call, transaction: Transaction) -> list[str]:
    """Each file that is written, and both ends of all that moves."""
    named = [each.file for each in transaction.files]
    named += [end for move in transaction.moves for end in move]
    paths = [await admit(call, call.locate(name)) for name in named]
    moves = [Move(call.locate(old), call.locate(new)) for old, new in transaction.moves]
    moved = await carried(call, moves)
    return list(dict.fromkeys([*paths, *moved, *moved.values()]))


async def _write(
    call: Call,
    action: str,
    transaction: Transaction,
    facts: Mapping[str, Any],
    touched: Sequence[str],
) -> str:
    async with exclusively(call):
        await recover(call)
        rewrites, moves = await resolve(call, transaction)
        if locked := await _read_only(call, [r.path for r in rewrites if r.before is not None]):
            cause = f"{call.show(locked[0])} is read-only"
            raise refusal("read-only", cause, "Make it writable, then try again.")
        facts = {
            **facts,
            "source": transaction.source,
            "codes": [transaction.code] if transaction.code else [],
            "before": {each.file: each.before for each in transaction.files},
        }
        async with changes_of(call).own_edit(call.renewed(), touched):
            return await commit(call, action, rewrites, moves, facts)


async def _read_only(call: Call, paths: Sequence[str]) -> list[str]:
    """Where this cannot be told beforehand, the write fails and the others are rolled back."""
    if not paths or call.place.rules is not POSIX or not await call.place.which(["find"]):
        return []
    unwritable = [word for bit in ("-200", "-020", "-002") for word in ("!", "-perm", bit)]
    done = await call.place.run(["find", *paths, "-prune", *unwritable], call.place.root)
    return done.stdout.decode(errors="replace").splitlines()
