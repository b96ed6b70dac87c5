"""`gate` and `agent context`."""

import json
from dataclasses import replace
from typing import Any

from lspgate.api import Call, Params, Result
from lspgate.api.git import git
from lspgate.api.law import LAW
from lspgate.api.results import Status
from lspgate_law.commands.params import GateCheck
from lspgate_law.gate import formats
from lspgate_law.gate.blockers import find_blockers
from lspgate_law.gate.check import Gate, GateResult, check_workspace
from lspgate_law.gate.findings import diagnostics, families
from lspgate_law.registry import law_of
from lspgate_law.state import FIRED, WORKSPACE

_GATES = {
    "andon": "stops an agent's edits and shell commands: rule errors, andon codes and refusals",
    "release": "stops finishing: the andon, any other error, a refused axis and a damaged chain",
}


async def check(call: Call, params: GateCheck) -> Result:
    law = law_of(call)
    found = await check_workspace(law, call, params.base, params.all)
    gate = _decide(found, params.gate_id)
    if params.gate_id == "andon":
        found = replace(found, findings=[f for f in found.findings if f["andon"] or f["ruled"]])
    status, reason, code = _ending(found, gate)
    listed = diagnostics(found.findings)
    data = {
        "gate": gate,
        "andon": found.andon,
        "families": families(found.errors, call.config.table(LAW).andon_code_prefixes),
        "findings": [vars(one) for one in listed],
        "receipt_id": found.receipt_id,
        "exit_code": code,
        "refusals": found.refusals,
        "obstacles": found.obstacles,
        "doubts": found.unknown_reasons,
        **found.agent_context,
    }
    if params.format == "text":
        text = "\n".join([formats.as_text(found, gate), *call.config.notes])
    elif params.format == "agent-context":
        text = json.dumps({"gate": gate, "andon": found.andon, **found.agent_context}, indent=2)
    elif params.format == "github":
        text = formats.as_github(found, gate, await _prefix(call))
    else:
        text = formats.as_sarif(
            found, gate, await law.extensions.rulebook(call), await _prefix(call)
        )
    return Result(status, text, reason, listed, data=data, exit=code)


async def list_gates(call: Call, _: Params) -> Result:
    found = await check_workspace(law_of(call), call)
    gates = [
        {"gate_id": name, "gate": _decide(found, name), "description": about}
        for name, about in _GATES.items()
    ]
    lines = ["{gate_id:<8} {gate:<8} {description}".format(**gate) for gate in gates]
    return Result(text="\n".join(lines), data={"gates": gates})


async def path(call: Call, _: Params) -> Result:
    law = law_of(call)
    now = await find_blockers(law, call, WORKSPACE, FIRED)
    if now.seq >= 0:
        await law.write_andon_file()
    return Result(text=str(law.andon_file), data={"path": str(law.andon_file)})


async def context(call: Call, _: Params) -> Result:
    found = await check_workspace(law_of(call), call)
    data: dict[str, Any] = {"gate": found.gate, "andon": found.andon, **found.agent_context}
    text = formats.as_text(found, found.gate)
    return Result(text=text, diagnostics=diagnostics(found.errors), data=data)


def _decide(found: GateResult, gate_id: str) -> Gate:
    if gate_id == "release":
        return found.gate
    unpulled: Gate = "UNKNOWN" if found.unknown_reasons or found.seq < 0 else "CLEAR"
    return "BLOCKED" if found.andon else unpulled


def _ending(found: GateResult, gate: Gate) -> tuple[Status, str | None, int]:
    if found.refusals:
        return "refused", "gate", 3
    if gate == "UNKNOWN":
        return "unknown", "incomplete", 2
    if gate == "BLOCKED":
        return "problems", None, 1
    return "problems" if found.findings else "clean", None, 0


async def _prefix(call: Call) -> str:
    """The workspace's path in its repository, from whose top CI systems count."""
    return (await git(call, "rev-parse", "--show-prefix")).text
