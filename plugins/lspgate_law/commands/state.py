"""`state` and `workspace`."""

import re
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from lspgate.api import Call, Failure, Params, Result, Store, counted
from lspgate.api.law import LAW
from lspgate.system.paths import HOST
from lspgate_law.chain.log import POINTER, View
from lspgate_law.commands.params import Transition
from lspgate_law.commands.results import with_receipt
from lspgate_law.conformance import Vector, statuses
from lspgate_law.gate import formats
from lspgate_law.gate.catching_up import catch_up
from lspgate_law.gate.check import check_workspace
from lspgate_law.gate.context import refusal_lines, waiver_lines
from lspgate_law.gate.findings import listing
from lspgate_law.hashing import compact
from lspgate_law.law import Law
from lspgate_law.registry import Laws, law_of
from lspgate_law.state import FIRED, PHASES, WORKSPACE
from lspgate_paths import deepest_root

_MAX_EVIDENCE = 10_000


async def show(call: Call, _: Params) -> Result:
    law = law_of(call)
    seen = as_json(law, call, await catch_up(law, call, [WORKSPACE, FIRED]))
    return Result(text=describe(seen), data=seen)


def as_json(law: Law, call: Call, view: View) -> dict[str, Any]:
    state = view.state
    owners = sorted(state.charges.keys() - {WORKSPACE, FIRED})
    return {
        "workspace": law.workspace,
        "place": law.place,
        "discipline_id": view.discipline_id,
        "public_key": view.public_key,
        "seq": view.seq,
        "receipt_id": view.receipt_id,
        "phase": state.phase(law.run(call)),
        "andon": state.andon,
        "vector": Vector(statuses(state), call.config.table(LAW).strict).to_json(),
        "findings": list(state.findings(WORKSPACE, FIRED)),
        "owned": {owner: list(state.findings(owner)) for owner in owners},
        "waivers": [waiver for codes in state.waivers.values() for waiver in codes.values()],
        "refusals": state.all_refusals(),
        "evidence": dict(state.evidence),
        "law_files": dict(state.law_files),
    }


def describe(seen: Mapping[str, Any]) -> str:
    vector = seen["vector"]
    lines = [
        "{workspace} on {place}: {phase}, seq {seq}".format(**seen)
        + f", andon {'pulled' if seen['andon'] else 'not pulled'}",
        "Chain {discipline_id}, signed by {public_key}".format(**seen),
        *(
            f"{s.title()}: {', '.join(vector[s])}"
            for s in ("admitted", "refused", "unknown")
            if vector[s]
        ),
        *listing(seen["findings"]),
        *(f"{who} owns {counted(len(own), 'error')}" for who, own in seen["owned"].items() if own),
        *waiver_lines(seen["waivers"]),
        *refusal_lines(seen["refusals"]),
    ]
    return "\n".join(lines)


async def transition(call: Call, params: Transition) -> Result:
    law, start, goal = law_of(call), _phase(params.from_state), _phase(params.to_state)
    if len(compact(params.evidence)) > _MAX_EVIDENCE:
        raise Failure("bad-request", "The evidence is over 10,000 characters. Give its hash.")
    objection = None
    # A connection has to be able to end, whatever the gate says.
    if (
        not params.connection
        and PHASES.index(goal) > PHASES.index("initialized")
        and start == "initialized"
    ):
        found = await check_workspace(law, call)
        if found.gate == "BLOCKED" or (found.gate == "UNKNOWN" and found.vector.strict_mode):
            objection = f"The gate objects to finishing.\n{formats.as_text(found, found.gate)}"
    await law.sync()
    async with law.exclusively() as state:
        run = law.runs.of(call.conversation) if params.connection else law.run(call)
        present = state.phases.get(run, "uninitialized") if params.connection else state.phase(run)
        if PHASES.index(goal) <= PHASES.index(start):
            objection = f"Phases only move forward: {', '.join(PHASES)}."
        elif start != present:
            objection = f"The law is {present}, not {start}. Start from there."
        if objection:
            raise Failure("gate", objection, why="unlawful transition", phase=present)
        facts = {"from_state": start, "to_state": goal, "evidence": params.evidence}
        entry = await law.record(
            call, "transition", action="state.transition", run=run, facts=facts
        )
    data = {"phase": goal, "from_state": start, "to_state": goal}
    return with_receipt(entry, f"The law is {goal}.", data)


async def list_workspaces(call: Call, _: Params) -> Result:
    rows = workspaces(call)
    lines = [
        "{workspace}  on {place}  chain {discipline_id}".format(**row) + "  andon" * row["andon"]
        for row in rows
    ]
    return Result(text="\n".join(lines) or "No workspace has a law yet.", data={"workspaces": rows})


def workspaces(call: Call) -> list[dict[str, Any]]:
    """Those that the account may use."""
    rows, roots, places = [], call.account.roots, call.account.places
    for pointer in Laws.of(call.host).folder.glob(f"*/{POINTER}"):
        with suppress(Failure, KeyError, OSError):
            record = Store(pointer).read()
            place, workspace = record["place"], record["workspace"]
            if places is not None and place not in places:
                continue
            if roots is None or ":" in place or deepest_root(HOST, workspace, roots):
                flag = pointer.with_name("andon")
                rows.append(
                    {
                        "workspace": workspace,
                        "place": place,
                        "discipline_id": record["chain"]["discipline_id"],
                        "archived": [old["discipline_id"] for old in record.get("archived", [])],
                        "andon": flag.exists() and flag.read_bytes() == b"1",
                    }
                )
    return sorted(rows, key=lambda row: (row["workspace"], row["place"]))


def _phase(name: str) -> str:
    letters = re.sub("[^a-z]", "", name.lower())
    for phase in PHASES:
        if phase.replace("-", "") == letters:
            return phase
    raise Failure("bad-request", f"There is no phase `{name}`. They are: {', '.join(PHASES)}.")
