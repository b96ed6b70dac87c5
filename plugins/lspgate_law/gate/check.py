"""The gate check: the files as they are now, weighed together with the law's record."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Literal

from lspgate.api import Call, Failure, changes_of, servers_of
from lspgate.api.law import LAW, AxisStatus
from lspgate_law.chain.errors import Damage
from lspgate_law.chain.log import View
from lspgate_law.conformance import Vector, by_findings, by_refusals, canonical_axis, merge
from lspgate_law.gate.catching_up import catch_up
from lspgate_law.gate.context import agent_context
from lspgate_law.gate.evidence import evidence_statuses, outside_statuses
from lspgate_law.gate.findings import by_file, errors, summary
from lspgate_law.gate.inspection import Inspection, inspect_changes, inspect_paths
from lspgate_law.hashing import fingerprint
from lspgate_law.law import Law
from lspgate_law.registry import Laws
from lspgate_law.state import FIRED, WORKSPACE, RecordedFinding, State

Gate = Literal["CLEAR", "BLOCKED", "UNKNOWN"]
_VERSION_CODE = "ANTI-LLM-VERSION-001"


@dataclass(frozen=True)
class GateResult:
    scope: str
    findings: Sequence[RecordedFinding]
    """The errors and warnings that count, without those waived."""
    refusals: Sequence[dict[str, Any]]
    obstacles: Sequence[str]
    """What blocks the gate beside errors and refusals, each with its way out."""
    unknown_reasons: Sequence[str]
    vector: Vector
    andon: bool
    seq: int = -1
    receipt_id: str | None = None

    @cached_property
    def errors(self) -> list[RecordedFinding]:
        return errors(self.findings)

    @property
    def agent_context(self) -> dict[str, Any]:
        return agent_context(self.errors, self.refusals, self.seq)

    @property
    def gate(self) -> Gate:
        if self.errors or self.refusals or self.obstacles:
            return "BLOCKED"
        return "UNKNOWN" if self.unknown_reasons else "CLEAR"


async def check_workspace(
    law: Law, call: Call, base: str | None = None, everything: bool = False
) -> GateResult:
    """Judge the workspace, and record the answer if it differs from the last one."""
    everything |= base is None and call.config.table(LAW).judge == "all"
    view, record_error = await _view(law, call)
    outside = await outside_statuses(law, call)
    key: Hashable = (
        await _basis(call, base, everything),
        call.account,
        Laws.of(call.host).generation,
        law.run(call),
        *outside,
    )
    known: tuple[object, GateResult] | None = law.memory.get("last check")
    if record_error is None and known and known[0] == (key, law.view.receipt_id):
        return known[1]
    law.checks_running += 1
    try:
        inspection = await inspect_changes(call, base, everything)
    finally:
        law.checks_running -= 1
    outside += await evidence_statuses(law, call, view.state)
    _, record_error = await _view(law, call)
    if record_error is None:
        try:
            found, last_weighed = await _record(law, call, inspection, outside)
        except Failure as failure:
            record_error = failure
        else:
            # What could not be checked is tried again each time.
            if last_weighed and not found.unknown_reasons:
                law.memory["last check"] = (key, last_weighed), found
            return found
    found, _ = _combine(law, call, State(), record_error, inspection, outside)
    await law.write_andon_file(found.andon)
    return found


async def check_path(law: Law, call: Call, path: str) -> GateResult:
    """One file or folder by all its findings, old ones too. None of them comes to block."""
    inspection = await inspect_paths(call, [path])
    view, record_error = await _view(law, call)
    state = view.state

    def inside(file: str) -> bool:
        return call.place.rules.contains(path, call.locate(file))

    outside = await outside_statuses(law, call) + await evidence_statuses(law, call, state)
    for target in filter(inside, state.inherited):
        for source, record in state.inherited[target].items():
            if await law.contents.digest(call, call.locate(source)) == record["digest"]:
                for axis, status in record["carried"].items():
                    outside.append(AxisStatus(axis, status, f"carried over from {source}"))
    narrowed = replace(
        state,
        charges={FIRED: {f: c for f, c in state.charges.get(FIRED, {}).items() if inside(f)}},
        refusals={file: axes for file, axes in state.refusals.items() if inside(file)},
    )
    found, _ = _combine(law, call, narrowed, record_error, inspection, outside)
    if record_error:
        return found
    return replace(found, seq=view.seq, receipt_id=await law.last_receipt_id("flush"))


async def _basis(call: Call, base: str | None, everything: bool) -> Hashable:
    """Equal for as long as an inspection would give the same."""
    journal = await call.journal()
    try:
        baseline = None if everything else await changes_of(call).merge_base(call, base or "HEAD")
    except Failure:
        return object()  # The inspection meets the same failure, and tells of it.
    return journal, journal.cursor, base, baseline, await servers_of(call).environment(call)


async def _view(law: Law, call: Call) -> tuple[View, Failure | None]:
    try:
        return await catch_up(law, call, [FIRED]), None
    except Failure as failure:
        if failure.reason != "bad-state":
            raise
        return View(), failure


def _combine(
    law: Law,
    call: Call,
    state: State,
    record_error: Failure | None,
    inspection: Inspection,
    outside: Sequence[AxisStatus],
) -> tuple[GateResult, dict[str, AxisStatus]]:
    """The result, and each listed axis's status with findings and refusals left aside."""
    settings, unknown_reasons = call.config.table(LAW), list(inspection.unknown_reasons)
    digests = {verdict.file: verdict.digest for verdict in inspection.verdicts}
    findings = [
        f
        for f in inspection.findings
        if not state.is_waived(f["file"], f["code"], digests[f["file"]])
    ]
    findings += state.findings(FIRED)
    damaged = isinstance(record_error, Damage)
    chain = AxisStatus("Receipt", "admitted", "the chain validates")
    if record_error is not None:
        chain = AxisStatus("Receipt", "refused" if damaged else "unknown", record_error.message)
        unknown_reasons += [] if damaged else [record_error.message]
    evidence = merge([*inspection.statuses, *outside, chain])
    obstacles = [f"{s.axis}: {s.reason}" for s in evidence.values() if s.status == "refused"]
    if (phase := state.phase(law.run(call))) != "initialized":
        obstacles.append(
            f"The law is {phase}, not initialized. A new connection or `lspgate daemon stop` "
            "begins a new run."
        )
    refusals = state.all_refusals()
    andon = bool(refusals) or (damaged and settings.strict) or any(f["andon"] for f in findings)
    found = GateResult(
        inspection.scope, findings, refusals, obstacles, unknown_reasons, Vector({}, False), andon
    )

    listed = {canonical_axis(axis) for axis in settings.axes} | {
        finding["axis"] for finding in findings
    }
    listed |= {axis for axis, one in evidence.items() if one.status == "refused"}
    listed |= {s.axis for s in inspection.statuses if s.reason in inspection.unknown_reasons}
    listed |= {s.axis for s in outside if s.status == "admitted" and s.axis in state.evidence}
    listed |= {s.axis for s in outside if s.reason.startswith("carried over")}
    if "Release" in listed:
        evidence = merge([*evidence.values(), _release_status(found, settings.version_scheme)])
    lacking = "nothing gives evidence on it; add rules or a command under [law] evidence"
    basis = merge(evidence.get(axis) or AxisStatus(axis, "unknown", lacking) for axis in listed)
    statuses = merge([*by_refusals(refusals), *by_findings(found.errors), *basis.values()])
    return replace(found, vector=Vector(statuses, settings.strict)), basis


def _release_status(found: GateResult, scheme: str | None) -> AxisStatus:
    if any(finding["code"] == _VERSION_CODE for finding in found.errors):
        return AxisStatus("Release", "refused", f"a version is not {scheme}")
    if found.gate != "CLEAR":
        blocked = found.gate == "BLOCKED"
        return AxisStatus(
            "Release", "refused" if blocked else "unknown", f"the gate is {found.gate}"
        )
    versions = f"versions are {scheme}, " if scheme else ""
    return AxisStatus("Release", "admitted", f"{versions}the chain validates and the gate is clear")


async def _record(
    law: Law, call: Call, inspection: Inspection, outside: Sequence[AxisStatus]
) -> tuple[GateResult, str | None]:
    """The result, and the receipt up to which it holds, unless another came in between."""
    async with law.exclusively():
        view = law.view
        found, basis = _combine(law, call, view.state, None, inspection, outside)
        charges = by_file(inspection.findings, inspection.verdicts)
        content = {verdict.file: verdict.digest for verdict in inspection.verdicts}
        facts = {
            **summary(found.findings),
            "warnings": len(found.findings) - len(found.errors),
            "judged": found.scope,
            "andon": found.andon,
        }
        # A reason can quote a server, so the receipt has only the statuses.
        reasons = {axis: [one.status, one.reason] for axis, one in basis.items()}
        mark = fingerprint([found.gate, content, facts, reasons])
        if (view.state.notes.get("survey"), view.state.charges.get(WORKSPACE, {})) == (
            mark,
            charges,
        ):
            await law.write_andon_file()
            receipt_id = await law.last_receipt_id("survey")
            return replace(found, seq=view.seq, receipt_id=receipt_id), view.receipt_id
        entry = await law.record(
            call,
            "survey",
            action="gate.check",
            outcome=found.gate,
            content=content,
            facts=facts,
            detail={"mark": mark, "charges": charges, "basis": reasons},
        )
    found = replace(found, seq=entry.seq, receipt_id=entry.receipt_id)
    return found, entry.receipt_id if entry.seq == view.seq + 1 else None
