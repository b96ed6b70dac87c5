"""A gate check as people, agents and CI systems read it."""

import json
from collections.abc import Sequence
from typing import Any
from urllib.parse import quote

from lspgate.api import VERSION, Diagnostic, counted
from lspgate.api.law import RuleBook
from lspgate_law.gate.check import GateResult
from lspgate_law.gate.context import refusal_lines, repair_lines
from lspgate_law.gate.findings import diagnostics, listing, shortened


def as_text(found: GateResult, gate: str) -> str:
    warnings = len(found.findings) - len(found.errors)
    counts = f"{counted(len(found.errors), 'error')} and {counted(warnings, 'warning')}"
    head = f"{gate}: {counts} in {found.scope}." + " The andon is pulled." * found.andon
    lines = [head, *listing(found.findings), *refusal_lines(found.refusals), *found.obstacles]
    lines += [*shortened(found.unknown_reasons, 10), *repair_lines(found.agent_context)]
    if found.receipt_id:
        lines.append(f"Receipt: {found.receipt_id}")
    return "\n".join(lines)


def as_github(found: GateResult, gate: str, prefix: str) -> str:
    """Workflow commands, which GitHub Actions shows beside the diff."""
    lines = []
    for one in diagnostics(found.findings):
        where: dict[str, object] = {"file": prefix + one.file, "line": one.line}
        # GitHub takes columns only for an annotation within one line.
        if one.end_line in (None, one.line):
            where |= {"col": one.character, "endColumn": one.end_character or one.character}
        where |= {"endLine": one.end_line or one.line, "title": f"{one.source} {one.code}".strip()}
        properties = ",".join(f"{key}={_escaped(str(v), ':,')}" for key, v in where.items())
        # The log shows only the message, and a step has no more than ten annotations.
        message = f"{where['file']}:{one.line}:{one.character}: {one.message}"
        lines.append(f"::{one.severity} {properties}::{_escaped(message)}")
    lines += [f"::error title=lspgate::{_escaped(line)}" for line in _beside_findings(found)]
    return "\n".join([*lines, f"lspgate: {gate}, {counted(len(found.errors), 'error')}."])


def as_sarif(found: GateResult, gate: str, book: RuleBook, prefix: str) -> str:
    """SARIF 2.1.0, for code scanning."""
    results = diagnostics(found.findings)
    rules = [
        {"id": code, **({"fullDescription": {"text": rule.why}} if rule and rule.why else {})}
        for code in sorted({_rule_id(one) for one in results})
        for rule in [book.rules.get(code)]
    ]
    notes = [{"level": "error", "message": {"text": line}} for line in _beside_findings(found)]
    run = {
        "tool": {"driver": {"name": "lspgate", "version": VERSION, "rules": rules}},
        "columnKind": "unicodeCodePoints",
        "invocations": [
            {"executionSuccessful": not found.unknown_reasons, "toolExecutionNotifications": notes}
        ],
        "results": [_sarif_result(one, prefix) for one in results],
        "properties": {"gate": gate, "andon": found.andon, "receipt_id": found.receipt_id},
    }
    schema = "https://json.schemastore.org/sarif-2.1.0.json"
    return json.dumps({"$schema": schema, "version": "2.1.0", "runs": [run]}, indent=2)


def _sarif_result(one: Diagnostic, prefix: str) -> dict[str, Any]:
    region = {"startLine": one.line, "startColumn": one.character}
    if one.end_line and one.end_character:
        region |= {"endLine": one.end_line, "endColumn": one.end_character}
    artifact = {"uri": quote(prefix + one.file, errors="surrogateescape"), "uriBaseId": "%SRCROOT%"}
    return {
        "ruleId": _rule_id(one),
        "level": one.severity,
        "message": {"text": one.message},
        "locations": [{"physicalLocation": {"artifactLocation": artifact, "region": region}}],
    }


def _rule_id(one: Diagnostic) -> str:
    return one.code or one.source


def _beside_findings(found: GateResult) -> Sequence[str]:
    return [*refusal_lines(found.refusals), *found.obstacles, *found.unknown_reasons]


def _escaped(text: str, also: str = "") -> str:
    for character in "%\r\n" + also:
        text = text.replace(character, f"%{ord(character):02X}")
    return text
