"""Turning what checkers, agents and people do into events. None of it fails the call at hand."""

import asyncio
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from typing import Any

from lspgate.api import (
    Call,
    ChangeReport,
    CheckerResult,
    Diagnostic,
    Failure,
    SourceFile,
    Verdict,
    changes_of,
    servers_of,
)
from lspgate_law.events.findings import place_of, with_others_counted
from lspgate_law.gate.catching_up import by_present_rules, catch_up
from lspgate_law.gate.classifier import Classifier
from lspgate_law.gate.findings import by_file, diagnostics, errors, summary
from lspgate_law.hashing import fingerprint
from lspgate_law.law import Law
from lspgate_law.registry import Laws, law_of
from lspgate_law.state import WORKSPACE, FileFindings, RecordedFinding, State, conversation_owner

_Classified = tuple[Verdict, list[RecordedFinding], str]
"""A verdict, its findings, and a fingerprint of both."""


async def record_verdicts(law: Law, call: Call, verdicts: Sequence[Verdict]) -> None:
    """Record the verdicts that differ from the last one for their file."""
    classifier, state = await Classifier.of(call), await _current(law, call)
    fresh: list[_Classified] = []
    for verdict in verdicts:
        if verdict.digest is not None and not classifier.settings.excludes(verdict.file):
            findings = classifier.findings(verdict.parts)
            parts = [(part.server_id, _failure(part)) for part in verdict.parts]
            mark = fingerprint([verdict.digest, parts, findings])[:32]
            if _is_new(state, verdict, mark):
                fresh.append((verdict, findings, mark))
    if fresh:
        await asyncio.shield(_record_verdict_event(law, call, classifier, fresh))


async def _record_verdict_event(
    law: Law, call: Call, classifier: Classifier, fresh: Sequence[_Classified]
) -> None:
    verdicts, state = [verdict for verdict, _, _ in fresh], law.view.state
    counting = [
        finding
        for verdict, findings, _ in fresh
        for finding in errors(findings)
        if not state.is_waived(verdict.file, finding["code"], verdict.digest)
    ]
    unknown = any(verdict.gaps for verdict in verdicts)
    facts = {
        "documents": [_document(call, verdict, findings) for verdict, findings, _ in fresh],
        "children": [_child(v, part, counting) for v in verdicts for part in v.parts],
    }
    charges = by_file(await _new(law, call, classifier, verdicts, counting), verdicts)
    detail = {
        "incomplete": unknown,
        "verdicts": {
            verdict.file: {
                "mark": mark,
                "faults": errors(findings),
                "silent": [part.server_id for part in verdict.parts if part.failure],
            }
            for verdict, findings, mark in fresh
        },
    }
    async with law.exclusively() as state:
        if any(_is_new(state, verdict, mark) for verdict, _, mark in fresh):
            await law.record_or_queue(
                call,
                "flush",
                outcome="blocked" if counting else "unknown" if unknown else "admitted",
                content={verdict.file: verdict.digest for verdict in verdicts},
                facts=facts,
                detail={**detail, "charges": await by_present_rules(law, call, charges)},
            )


def _is_new(state: State, verdict: Verdict, mark: str) -> bool:
    return state.seen.get(verdict.file, {}).get("mark") != mark


async def record_changes(law: Law, call: Call, report: ChangeReport) -> None:
    """Record an edit once, and after that only changes in what its author owns."""
    classifier, author = await Classifier.of(call), author_name(call, report.agent)
    await _current(law, call)
    async with law.exclusively() as state:
        held = state.charges.get(conversation_owner(call.account.name, author), {})
        charges = await by_present_rules(law, call, _differences(classifier, held, report))
        charges = {file: one for file, one in charges.items() if one["faults"] or file in held}
        changed = report.changes.paths
        edits = Laws.of(call.host).last_edits.setdefault(call.conversation, {})
        is_edit = bool(changed) and edits.get((call.site, author)) is not report.changes
        edits[call.site, author] = report.changes
        if not (is_edit or charges):
            return
        content = {file: one["digest"] for file, one in charges.items()}
        if is_edit:
            digests = await law.contents.digests(call, map(call.locate, changed))
            content = {file: digests.get(file) for file in changed}
        facts = summary([finding for one in charges.values() for finding in one["faults"]])
        await law.record_or_queue(
            call,
            "edit" if is_edit else "finding",
            conversation=author,
            outcome="problems" if facts["errors"] else "ok",
            content=content,
            facts=facts,
            detail={"charges": dict(sorted(charges.items()))},
        )


def _differences(
    classifier: Classifier, held: Mapping[str, FileFindings], report: ChangeReport
) -> dict[str, FileFindings]:
    """What the author owns now, in each file for which the record says otherwise."""
    changed, verdicts = report.changes.paths, {v.file: v for v in report.verdicts}
    differences: dict[str, FileFindings] = {}
    for file in report.owned.keys() | (() if report.rest == "pending" else held):
        earlier, verdict = held.get(file, {"digest": None, "faults": []}), verdicts.get(file)
        if file not in report.owned or verdict is None:
            findings = [] if report.rest == "clean" else _lapsed(earlier["faults"])
            now: FileFindings = {**earlier, "faults": findings}
        else:
            own = errors(classifier.finding(f.part, f.diagnostic) for f in report.owned[file])
            # A checker that failed has neither shown that an error is fixed, nor that it stays.
            answered = {part.server_id for part in verdict.parts if not part.failure}
            rest = [f for f in earlier["faults"] if verdict.gaps and f["server_id"] not in answered]
            present = errors(classifier.findings(verdict.parts))
            findings = with_others_counted([*own, *_lapsed(rest)], present)
            now = {"digest": verdict.digest, "faults": findings}
            causes = changed if file not in changed and not earlier["faults"] else []
            if findings and (causes := earlier.get("causes", causes)):
                now["causes"] = causes
        if now != earlier and (findings or earlier["faults"]):
            differences[file] = now
    return differences


def author_name(call: Call, agent: str | None) -> str:
    """A subagent answers for itself, under its conversation's id and its own."""
    return f"{call.conversation.id}/{agent}" if agent else call.conversation.id


async def recorded(call: Call, agent: str | None) -> list[Diagnostic]:
    """The errors on record against an author, also those that have lapsed or are waived."""
    law = law_of(call)
    with suppress(Failure):
        owner = conversation_owner(call.account.name, author_name(call, agent))
        charges = (await law.sync()).state.charges.get(owner, {}) if law.exists else {}
        return diagnostics(finding for held in charges.values() for finding in held["faults"])
    return []


def _lapsed(findings: Iterable[RecordedFinding]) -> list[RecordedFinding]:
    return [{**finding, "lapsed": True} for finding in findings]


async def _current(law: Law, call: Call) -> State:
    """The state, or the last one known while the record cannot be read."""
    with suppress(Failure):
        await catch_up(law, call)
    return law.view.state


async def _new(
    law: Law,
    call: Call,
    classifier: Classifier,
    verdicts: Sequence[Verdict],
    findings: list[RecordedFinding],
) -> list[RecordedFinding]:
    """Those errors of a plain check that count against the workspace. Old debt never does."""
    if law.checks_running or classifier.settings.judge == "all":
        return [] if law.checks_running else findings
    state = law.view.state
    known = {place_of(finding) for finding in state.findings(WORKSPACE)}
    suspects = [
        finding for finding in findings if finding["andon"] and place_of(finding) not in known
    ]
    new = []
    with suppress(Failure):
        head = await changes_of(call).merge_base(call) if suspects else None
        if head is None:
            # Outside git, only an earlier verdict can show that a finding was not always there.
            last = {f["file"]: state.seen.get(f["file"]) for f in suspects}
            return [f for f in suspects if (s := last[f["file"]]) and f["code"] not in s["codes"]]
        now = await changes_of(call).snapshot(call)
        deleted = [file for file in head.differing(now) if not now.get(file)]
        for file in sorted({finding["file"] for finding in suspects} & head.differing(now)):
            # A file that HEAD lacks may be one of its files, moved.
            sources = [file] if head.get(file) else deleted
            before = [await changes_of(call).content(call, head, source) for source in sources]
            if None not in before:
                old = {
                    line.strip() for data in before for line in SourceFile("", data or b"").lines
                }
                text = await call.read(call.locate(file))
                here = (finding for finding in suspects if finding["file"] == file)
                new += [
                    finding for finding in here if text.line(finding["line"]).strip() not in old
                ]
    return new


def _failure(part: CheckerResult) -> str | None:
    return part.failure.reason if part.failure else None


def _document(call: Call, verdict: Verdict, findings: Sequence[RecordedFinding]) -> dict[str, Any]:
    counts = Counter((finding["code"], finding["severity"]) for finding in findings)
    return {
        "file": verdict.file,
        "language": servers_of(call).language_of(call, verdict.path),
        "errors": len(errors(findings)),
        "warnings": len(findings) - len(errors(findings)),
        "codes": [{"code": c, "severity": s, "count": n} for (c, s), n in sorted(counts.items())],
    }


def _child(
    verdict: Verdict, part: CheckerResult, counting: Sequence[RecordedFinding]
) -> dict[str, Any]:
    spots = {(found.line, found.character) for found in part.diagnostics}
    symbol = "{}#{}:{}".format(verdict.file, *min(spots)) if len(spots) == 1 else None
    whose = verdict.file, part.server_id
    return {
        "file": verdict.file,
        "server_id": part.server_id,
        "findings_hash": fingerprint([vars(found) for found in part.diagnostics]),
        "findings": len(part.diagnostics),
        "symbol_object_id": symbol,
        "has_andon_contribution": bool(spots)
        and any(f["andon"] and (f["file"], f["server_id"]) == whose for f in counting),
        "failure": _failure(part),
    }
