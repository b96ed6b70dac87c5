"""`diagnostics`."""

import asyncio
import json
from typing import Any

from lspgate.api import (
    Call,
    Caller,
    Diagnostic,
    Failure,
    Host,
    Result,
    Terminal,
    counted,
    servers_of,
)
from lspgate.api.results import Status
from lspgate_law.commands.params import Explain, Listing, OneFinding, Waiver, Watch
from lspgate_law.commands.results import with_receipt
from lspgate_law.gate.check import check_path, check_workspace
from lspgate_law.gate.classifier import Classifier
from lspgate_law.gate.context import command, waiver_lines
from lspgate_law.gate.findings import diagnostics, listing, shortened
from lspgate_law.registry import law_of
from lspgate_law.state import FIRED, RecordedFinding

_WATCH_SECONDS = 0.4


async def list_findings(call: Call, params: Listing) -> Result:
    law = law_of(call)
    if params.uri is None:
        found = await check_workspace(law, call, params.base, params.all)
    else:
        found = await check_path(law, call, params.uri)
    waivers = [
        waiver
        for file, codes in law.view.state.waivers.items()
        for waiver in codes.values()
        if waiver["digest"] == await law.contents.digest(call, call.locate(file))
    ]
    lines = [f"{counted(len(found.findings), 'finding')} in {found.scope}."]
    lines += listing(found.findings, 200)
    lines += waiver_lines(waivers)
    status: Status = (
        "unknown" if found.unknown_reasons else "problems" if found.findings else "clean"
    )
    return Result(
        status,
        "\n".join([*lines, *shortened(found.unknown_reasons, 10)]),
        "incomplete" if found.unknown_reasons else None,
        diagnostics(found.findings),
        data={"findings": found.findings, "waivers": waivers, "doubts": found.unknown_reasons},
        exit=2 if found.unknown_reasons else 0,
    )


async def explain(call: Call, params: Explain) -> Result:
    classifier = await Classifier.of(call)
    findings, digest = await _find(call, params, classifier)
    line = params.line or (params.range or {}).get("start", {}).get("line", -1) + 1
    findings = [finding for finding in findings if finding["line"] == line] or findings
    finding, file, code = findings[0], call.show(params.uri), params.code
    rule = classifier.book.rules.get(code) if finding["ruled"] else None
    law = f"{code} of the pack `{rule.pack_id}`" if rule else f"{code} of {finding['source']}"
    why = rule.why if rule and rule.why else finding["message"]
    if (await law_of(call).sync()).state.is_waived(file, code, digest):
        effect = "It is waived for this content, and blocks nothing."
    elif finding["andon"]:
        effect = "Where it is new it pulls the andon, which stops other edits and shell commands."
    elif finding["severity"] == "error":
        effect = "Where it is new it blocks finishing and a release. Work can go on meanwhile."
    else:
        effect = "It is no error, and blocks nothing."
    ways = [f"Change the code at {file}:{finding['line']}, then run `{command('check', file)}`."]
    if finding["fixable"] or not finding["ruled"]:
        what = "the rule's fix" if finding["fixable"] else "the server's quick fix, if it has one"
        ways.append(f"Stage {what}: `{command('repair plan', file, code)}`.")
    ways.append(
        f"A person can waive it: `{command('diagnostics clear --reason TEXT', file, code)}`."
    )
    if rule:
        ways.append(
            f"A person can keep it for good with the comment `lspgate: allow {code} REASON`."
        )
    lines = [
        *listing(findings, 5),
        f"Law: {law}, on the {finding['axis']} axis.",
        f"Why: {why}",
        effect,
    ]
    data = {
        "code": code,
        "law": law,
        "axis": finding["axis"],
        "why": why,
        "andon": finding["andon"],
    }
    return Result(
        text="\n".join([*lines, "To clear it:", *(f"- {way}" for way in ways)]),
        diagnostics=diagnostics(findings),
        data={**data, "how_to_clear": ways},
    )


async def clear(call: Call, params: Waiver) -> Result:
    findings, digest = await _find(call, params, await Classifier.of(call))
    file = call.show(params.uri)
    facts = {"file": file, "code": params.code, "digest": digest, "reason": params.reason}
    entry = await law_of(call).record(
        call, "waiver", action="diagnostics.clear", content={file: digest}, facts=facts
    )
    text = f"Waived {counted(len(findings), 'finding')} of {params.code} until {file} changes."
    return with_receipt(entry, text, facts)


async def _find(
    call: Call, params: OneFinding, classifier: Classifier
) -> tuple[list[RecordedFinding], str | None]:
    """The file's present findings with this code, and the hash of its content."""
    [verdict] = await servers_of(call).verdicts(call, [params.uri])
    present = [
        classifier.finding(part, found) for part in verdict.parts for found in part.diagnostics
    ]
    fired = (await law_of(call).sync()).state.charges.get(FIRED, {}).get(verdict.file)
    present += fired["faults"] if fired else []
    if findings := [finding for finding in present if finding["code"] == params.code]:
        return findings, verdict.digest
    if verdict.digest is None or verdict.gaps:
        raise (verdict.gaps or verdict.failures)[0]
    codes = ", ".join(sorted({finding["code"] for finding in present})) or "none"
    raise Failure(
        "bad-request", f"{verdict.file} has no finding {params.code}. Its codes: {codes}."
    )


async def watch(host: Host, caller: Caller, params: Watch, terminal: Terminal) -> int:
    """Print each finding as it comes and goes, until the command is interrupted."""
    gone = asyncio.ensure_future(terminal.stdin.read())
    known: dict[tuple[str, str, str, int], Diagnostic] = {}
    gate = None
    try:
        while not gone.done():
            result = await host.call(caller, "gate.check", {"base": params.base, "all": params.all})
            if "gate" not in result.data and (gate is None or result.status == "refused"):
                await terminal.err(f"{result.text}\n".encode(errors="replace"))
                return result.exit_code
            present = _keyed(result) if "gate" in result.data else known
            updates: list[tuple[str, dict[str, Any]]] = [
                (f"{sign} {found.describe()}", {"change": change, **vars(found)})
                for sign, change, some, others in (
                    ("-", "cleared", known, present),
                    ("+", "added", present, known),
                )
                for key, found in some.items()
                if key not in others
            ]
            if gate != (gate := result.data.get("gate", "UNKNOWN")):
                why = result.data.get("doubts", [result.text])
                updates.append((" ".join([f"The gate is {gate}.", *why[:1]]), {"gate": gate}))
            for text, record in updates:
                line = json.dumps(record) if params.format == "json" else text
                await terminal.out(f"{line}\n".encode(errors="replace"))
            known = present
            await asyncio.wait([gone], timeout=_WATCH_SECONDS * (10 if gate == "UNKNOWN" else 1))
    finally:
        gone.cancel()
    return 0


def _keyed(result: Result) -> dict[tuple[str, str, str, int], Diagnostic]:
    """By what a finding says and not where it is, so that a move prints nothing."""
    keyed = {}
    counts: dict[tuple[str, str, str], int] = {}
    for found in result.diagnostics:
        kind = found.file, found.code, found.message
        counts[kind] = counts.get(kind, 0) + 1
        keyed[*kind, counts[kind]] = found
    return keyed
