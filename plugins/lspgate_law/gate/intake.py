"""Turning what checkers, agents and people do into events. None of it fails the call at hand."""

from collections import Counter
from collections.abc import Iterable, Sequence
from contextlib import suppress
from typing import Any

from lspgate.api import Call, Failure, Judge, Judgement, Part, SourceFile, Verdict
from lspgate_law.chain.receipts import fingerprint
from lspgate_law.gate.contents import servers_of
from lspgate_law.gate.faults import Grader, charges_of, errors, summary
from lspgate_law.law import Law
from lspgate_law.mesh.findings import place_of, with_rivals
from lspgate_law.mesh.state import WORKSPACE, Charge, Fault, State, conversation_holder


async def flush(law: Law, call: Call, verdicts: Sequence[Verdict]) -> None:
    """Record the verdicts that differ from the last one for their file."""
    grader, state = await Grader.of(call), await _current(law, call)
    fresh: list[tuple[Verdict, list[Fault], str]] = []
    for verdict in verdicts:
        if verdict.digest is not None and not grader.excludes(verdict.file):
            faults = grader.faults(verdict.parts)
            parts = [(part.server_id, _failure(part)) for part in verdict.parts]
            mark = fingerprint([verdict.digest, parts, faults])[:32]
            if state.seen.get(verdict.file, {}).get("mark") != mark:
                fresh.append((verdict, faults, mark))
    if not fresh:
        return
    counting = [
        fault
        for verdict, faults, _ in fresh
        for fault in errors(faults)
        if not state.is_waived(verdict.file, fault["code"], verdict.digest)
    ]
    told = [verdict for verdict, _, _ in fresh]
    unknown = any(verdict.gaps for verdict in told)
    facts = {
        "documents": [_document(call, verdict, faults) for verdict, faults, _ in fresh],
        "children": [_child(v, part, counting) for v in told for part in v.parts],
    }
    detail = {
        "charges": charges_of(await _new(law, call, grader, told, counting), told),
        "verdicts": {
            verdict.file: {
                "mark": mark,
                "faults": errors(faults),
                "silent": [part.server_id for part in verdict.parts if part.failure],
            }
            for verdict, faults, mark in fresh
        },
    }
    outcome = "blocked" if counting else "unknown" if unknown else "admitted"
    content = {verdict.file: verdict.digest for verdict in told}
    law.witness(
        law.event(call, "flush", outcome=outcome, content=content, facts=facts, detail=detail)
    )


async def judged(law: Law, call: Call, judgement: Judgement) -> None:
    """Record an edit once, and after that only changes in what its conversation owns."""
    grader, state = await Grader.of(call), await _current(law, call)
    held = state.charges.get(conversation_holder(call.account.name, call.conversation.id), {})
    run = law.laws.run_of(call.conversation)
    changed = [call.show(change.path) for change in judgement.changes]
    owned: dict[str, list[Fault]] = {}
    for found in judgement.owned:
        fault = grader.fault(found.part, found.diagnostic)
        owned.setdefault(found.path, []).append({**fault, "told_in": run})
    charges: dict[str, Charge] = {}
    for verdict in judgement.verdicts:
        if verdict.digest is None or grader.excludes(verdict.file):
            continue
        earlier = held.get(verdict.file, {"digest": verdict.digest, "faults": []})
        silent = {part.server_id for part in verdict.parts if part.failure}
        # The judge knows nothing of earlier runs. Their findings stay until a verdict lacks them.
        carried = [f for f in earlier["faults"] if f["told_in"] != run or f["server_id"] in silent]
        own = {place_of(f): f for f in (*errors(owned.get(verdict.path, ())), *carried)}
        faults = with_rivals(list(own.values()), errors(grader.faults(verdict.parts)))
        charge: Charge = {"digest": verdict.digest, "faults": faults}
        causes = changed if verdict.file not in changed and not earlier["faults"] else []
        if faults and (causes := earlier.get("causes", causes)):
            charge["causes"] = causes
        if charge != earlier:
            charges[verdict.file] = charge
    is_news = bool(changed) and law.laws.last_edits.get(call.conversation) is not judgement.changes
    law.laws.last_edits[call.conversation] = judgement.changes
    if not (is_news or charges):
        return
    content: dict[str, str | None] = {file: charge["digest"] for file, charge in charges.items()}
    if is_news:
        digests = await law.contents.digests(call, [c.path for c in judgement.changes])
        content = {file: digests.get(file) for file in changed}
    facts = summary([fault for charge in charges.values() for fault in charge["faults"]])
    kind, outcome = "edit" if is_news else "finding", "problems" if facts["errors"] else "ok"
    law.witness(
        law.event(
            call, kind, outcome=outcome, content=content, facts=facts, detail={"charges": charges}
        )
    )


async def catch_up(law: Law, call: Call, holders: Iterable[str] = ()) -> State:
    """The state, once it knows what people did to the law's files and to these holders' files."""
    law.pay()
    law_files, state = await law.contents.law_files(call), law.state
    held = [item for holder in holders for item in state.charges.get(holder, {}).items()]
    stale = {
        file
        for file, charge in held
        if await law.contents.digest(call, call.locate(file)) != charge["digest"]
    }
    if law_files != (known := law.state.law_files):
        content = {
            file: law_files.get(file)
            for file in sorted(law_files.keys() | known.keys())
            if law_files.get(file) != known.get(file)
        }
        law.append(law.event(call, "law-change", content=content, facts={"law_files": law_files}))
        stale |= {fault["file"] for fault in state.faults(*state.charges) if fault["ruled"]}
    if stale:
        await _look_again(law, call, sorted(stale))
    return law.state


async def _look_again(law: Law, call: Call, files: Sequence[str]) -> None:
    """Rules need no server, so they are run again. A server's findings lapse until it is asked."""
    grader, state = await Grader.of(call), law.state
    servers = sorted({f["server_id"] for f in _all_faults(state) if not f["ruled"]})
    content, verdicts = {}, {}
    for file in files:
        path, parts = call.locate(file), []
        content[file] = await law.contents.digest(call, path)
        try:
            source_file = SourceFile(path, (await call.read(await call.place.admit(path))).data)
        except Failure as failure:
            if failure.reason == "unavailable":
                raise
        else:
            parts = [
                await s.examine(call, source_file) for s in call.host.collect("lspgate_source")
            ]
        verdicts[file] = {"faults": errors(grader.faults(filter(None, parts))), "silent": servers}
    law.append(law.event(call, "lapse", content=content, detail={"verdicts": verdicts}))


def _all_faults(state: State) -> list[Fault]:
    return [f for held in state.charges.values() for one in held.values() for f in one["faults"]]


async def _current(law: Law, call: Call) -> State:
    """The state, or the last one known while the record is at fault."""
    with suppress(Failure):
        await catch_up(law, call)
    return law.log.state


async def _new(
    law: Law, call: Call, grader: Grader, verdicts: Sequence[Verdict], faults: list[Fault]
) -> list[Fault]:
    """Those errors of a plain check that count against the workspace. Old debt never does."""
    if law.surveys_running or grader.settings.judge == "all":
        return [] if law.surveys_running else faults
    state = law.log.state
    known = {place_of(fault) for fault in state.faults(WORKSPACE)}
    suspects = [fault for fault in faults if fault["andon"] and place_of(fault) not in known]
    judges: list[Judge] = call.host.collect("lspgate_judge")
    if not suspects or not judges:
        return []
    new = []
    with suppress(Failure):
        changes = await judges[0].changes(call)
        if changes is None:
            # Outside git, only an earlier verdict can show that a finding was not always there.
            last = {f["file"]: state.seen.get(f["file"]) for f in suspects}
            return [f for f in suspects if (s := last[f["file"]]) and f["code"] not in s["codes"]]
        for change in changes:
            here = [fault for fault in suspects if fault["file"] == call.show(change.path)]
            if here and change.before_known and not change.deleted:
                old = set(map(str.strip, SourceFile(change.path, change.before or b"").lines))
                now = await call.read(change.path)
                new += [fault for fault in here if now.line(fault["line"]).strip() not in old]
    return new


def _failure(part: Part) -> str | None:
    return part.failure.reason if part.failure else None


def _document(call: Call, verdict: Verdict, faults: Sequence[Fault]) -> dict[str, Any]:
    counts = Counter((fault["code"], fault["severity"]) for fault in faults)
    return {
        "file": verdict.file,
        "language": servers_of(call).language_of(call, verdict.path),
        "errors": len(errors(faults)),
        "warnings": len(faults) - len(errors(faults)),
        "codes": [{"code": c, "severity": s, "count": n} for (c, s), n in sorted(counts.items())],
    }


def _child(verdict: Verdict, part: Part, counting: Sequence[Fault]) -> dict[str, Any]:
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
