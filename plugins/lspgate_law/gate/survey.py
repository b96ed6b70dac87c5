"""The gate check: the files as they are now, weighed together with the law's record."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Literal

from lspgate.api import Call, Failure
from lspgate_law.chain.faults import Damage
from lspgate_law.chain.receipts import fingerprint
from lspgate_law.conformance import Standing, Vector, by_faults, by_refusals, merge, spelled
from lspgate_law.gate.contents import content_hashes
from lspgate_law.gate.faults import charges_of, errors, summary
from lspgate_law.gate.inspection import Inspection, inspect_changes, inspect_paths
from lspgate_law.gate.intake import catch_up
from lspgate_law.law import Law
from lspgate_law.mesh.state import MESH, WORKSPACE, Fault, State
from lspgate_law.settings import LAW

Gate = Literal["CLEAR", "BLOCKED", "UNKNOWN"]
_VERSION_CODE = "ANTI-LLM-VERSION-001"


@dataclass(frozen=True)
class Survey:
    scope: str
    faults: Sequence[Fault]
    """The errors and warnings that count, without those waived."""
    refusals: Sequence[dict[str, Any]]
    obstacles: Sequence[str]
    """What blocks the gate beside errors and refusals, each with its way out."""
    doubts: Sequence[str]
    vector: Vector
    andon: bool
    seq: int = -1
    receipt_id: str | None = None

    @cached_property
    def errors(self) -> list[Fault]:
        return errors(self.faults)

    @property
    def gate(self) -> Gate:
        if self.errors or self.refusals or self.obstacles:
            return "BLOCKED"
        return "UNKNOWN" if self.doubts else "CLEAR"


async def survey(law: Law, call: Call, base: str | None = None, everything: bool = False) -> Survey:
    """Judge the workspace, and record the answer if it differs from the last one."""
    everything |= base is None and call.config.table(LAW).judge == "all"
    state, trouble = await _state(law, call)
    outside = await _outside_standings(law, call)
    key: Hashable = (
        await _basis(call, base, everything),
        call.account,
        law.laws.upkeep,
        law.run(call),
        *outside,
    )
    if trouble is None and law.memory.get("survey key") == (key, law.head):
        known: Survey = law.memory["survey"]
        return known
    law.surveys_running += 1
    try:
        inspection = await inspect_changes(call, base, everything)
    finally:
        law.surveys_running -= 1
    outside += await _evidence_standings(law, call, state)
    state, trouble = await _state(law, call)
    found, basis = _weigh(law, call, state, trouble, inspection, outside)
    if trouble is None:
        try:
            found = _record(law, call, found, basis, inspection)
        except Failure as failure:
            found, _ = _weigh(law, call, State(), failure, inspection, outside)
    law.mirror(found.andon)
    # What could not be checked is tried again each time.
    if found.receipt_id is not None and not found.doubts:
        law.memory |= {"survey key": (key, law.head), "survey": found}
    return found


async def survey_path(law: Law, call: Call, path: str) -> Survey:
    """One file or folder by all its findings, old ones too. None of them comes to block."""
    inspection = await inspect_paths(call, [path])
    state, trouble = await _state(law, call)

    def inside(file: str) -> bool:
        return call.place.rules.contains(path, call.locate(file))

    outside = await _outside_standings(law, call) + await _evidence_standings(law, call, state)
    for target in filter(inside, state.inherited):
        for source, record in state.inherited[target].items():
            if await law.contents.digest(call, call.locate(source)) == record["digest"]:
                for axis, status in record["carried"].items():
                    outside.append(Standing(axis, status, f"carried over from {source}"))
    narrowed = replace(
        state,
        charges={MESH: {f: c for f, c in state.charges.get(MESH, {}).items() if inside(f)}},
        refusals={file: axes for file, axes in state.refusals.items() if inside(file)},
    )
    found, _ = _weigh(law, call, narrowed, trouble, inspection, outside)
    return (
        found if trouble else replace(found, seq=law.seq, receipt_id=law.last_receipt_id("flush"))
    )


async def _basis(call: Call, base: str | None, everything: bool) -> Hashable:
    """Equal for as long as an inspection would give the same."""
    journal = await call.journal()
    try:
        baseline = None if everything else await call.changes.merge_base(call, base or "HEAD")
    except Failure:
        return object()  # The inspection meets the same failure, and tells of it.
    return journal, journal.cursor, base, baseline, await call.servers.environment(call)


async def _state(law: Law, call: Call) -> tuple[State, Failure | None]:
    try:
        return await catch_up(law, call, [MESH]), None
    except Failure as failure:
        if failure.reason != "bad-state":
            raise
        return State(), failure


def _weigh(
    law: Law,
    call: Call,
    state: State,
    trouble: Failure | None,
    inspection: Inspection,
    outside: Sequence[Standing],
) -> tuple[Survey, dict[str, Standing]]:
    """The survey, and each listed axis's standing with findings and refusals left aside."""
    settings, doubts = call.config.table(LAW), list(inspection.doubts)
    digests = {verdict.file: verdict.digest for verdict in inspection.verdicts}
    faults = [
        f
        for f in inspection.faults
        if not state.is_waived(f["file"], f["code"], digests[f["file"]])
    ]
    faults += state.faults(MESH)
    damaged = isinstance(trouble, Damage)
    chain = Standing("Receipt", "admitted", "the chain validates")
    if trouble is not None:
        chain = Standing("Receipt", "refused" if damaged else "unknown", trouble.message)
        doubts += [] if damaged else [trouble.message]
    evidence = merge([*inspection.standings, *outside, chain])
    obstacles = [f"{s.axis}: {s.reason}" for s in evidence.values() if s.status == "refused"]
    if (phase := state.phase(law.run(call))) != "initialized":
        obstacles.append(
            f"The law is {phase}, not initialized. A new connection or `lspgate daemon stop` "
            "begins a new run."
        )
    refusals = state.all_refusals()
    andon = bool(refusals) or (damaged and settings.strict) or any(f["andon"] for f in faults)
    found = Survey(inspection.scope, faults, refusals, obstacles, doubts, Vector({}, False), andon)

    listed = {spelled(axis) for axis in settings.axes} | {fault["axis"] for fault in faults}
    listed |= {axis for axis, standing in evidence.items() if standing.status == "refused"}
    listed |= {s.axis for s in inspection.standings if s.reason in inspection.doubts}
    listed |= {s.axis for s in outside if s.status == "admitted" and s.axis in state.evidence}
    listed |= {s.axis for s in outside if s.reason.startswith("carried over")}
    if "Release" in listed:
        evidence = merge([*evidence.values(), _release_standing(found, settings.version_scheme)])
    lacking = "nothing gives evidence on it; add rules or a command under [law] evidence"
    basis = merge(evidence.get(axis) or Standing(axis, "unknown", lacking) for axis in listed)
    standings = merge([*by_refusals(refusals), *by_faults(found.errors), *basis.values()])
    return replace(found, vector=Vector(standings, settings.strict)), basis


def _release_standing(found: Survey, scheme: str | None) -> Standing:
    if any(fault["code"] == _VERSION_CODE for fault in found.errors):
        return Standing("Release", "refused", f"a version is not {scheme}")
    if found.gate != "CLEAR":
        blocked = found.gate == "BLOCKED"
        return Standing("Release", "refused" if blocked else "unknown", f"the gate is {found.gate}")
    versions = f"versions are {scheme}, " if scheme else ""
    return Standing("Release", "admitted", f"{versions}the chain validates and the gate is clear")


def _record(
    law: Law, call: Call, found: Survey, basis: dict[str, Standing], inspection: Inspection
) -> Survey:
    charges = charges_of(inspection.faults, inspection.verdicts)
    content = {verdict.file: verdict.digest for verdict in inspection.verdicts}
    facts = {
        **summary(found.faults),
        "warnings": len(found.faults) - len(found.errors),
        "judged": found.scope,
        "andon": found.andon,
    }
    # A reason can quote a server, so the receipt has only the statuses.
    reasons = {axis: [standing.status, standing.reason] for axis, standing in basis.items()}
    mark = fingerprint([found.gate, content, facts, reasons])
    state = law.state
    if state.notes.get("survey") != mark or state.charges.get(WORKSPACE, {}) != charges:
        detail = {"mark": mark, "charges": charges, "basis": reasons}
        told = {"content": content, "facts": facts, "detail": detail}
        law.append(law.event(call, "survey", action="gate.check", outcome=found.gate, **told))
    return replace(found, seq=law.seq, receipt_id=law.last_receipt_id("survey"))


async def _outside_standings(law: Law, call: Call) -> list[Standing]:
    """What can change while no file does."""
    standings = [s for group in await law.laws.ask("law_standing", call=call) for s in group]
    if "Hook" in map(spelled, call.config.table(LAW).axes):
        hooks = await call.invoke("agent.hooks")
        if dangling := law.laws.dangling():
            cause = f"a law hook waits for `{dangling[0]}`, which nothing raises. Fix that plugin."
            standings.append(Standing("Hook", "refused", cause))
        elif hooks.data.get("installed"):
            standings.append(Standing("Hook", "admitted", "an agent's hooks are installed"))
        else:
            cause = "no agent's hooks are installed and on; see `lspgate setup --help`"
            standings.append(Standing("Hook", "unknown", cause))
    return standings


async def _evidence_standings(law: Law, call: Call, state: State) -> list[Standing]:
    standings = []
    for name, argv in call.config.table(LAW).evidence.items():
        axis, again = spelled(name), "Run `lspgate release attempt`."
        run = state.evidence.get(axis)
        if run is None or run["command_hash"] != fingerprint(argv):
            standings.append(Standing(axis, "unknown", f"its command has not been run. {again}"))
        elif run["content_hash"] != content_hashes(await law.contents.tree(call))["content_hash"]:
            standings.append(Standing(axis, "unknown", f"files changed since its run. {again}"))
        else:
            way = "" if run["status"] == "admitted" else f". Fix that. {again}"
            standings.append(Standing(axis, run["status"], f"its command {run['ending']}{way}"))
    return standings
