"""Recorded findings, grouped and as text."""

from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Any

from lspgate.api import Diagnostic, Verdict
from lspgate_law.state import FileFindings, RecordedFinding


def errors(findings: Iterable[RecordedFinding]) -> list[RecordedFinding]:
    return [finding for finding in findings if finding["severity"] == "error"]


def by_file(
    findings: Iterable[RecordedFinding], verdicts: Iterable[Verdict]
) -> dict[str, FileFindings]:
    digests = {verdict.file: verdict.digest for verdict in verdicts}
    grouped: dict[str, FileFindings] = {}
    for finding in errors(findings):
        empty: FileFindings = {"digest": digests[finding["file"]], "faults": []}
        grouped.setdefault(finding["file"], empty)["faults"].append(finding)
    return grouped


def diagnostics(findings: Iterable[RecordedFinding]) -> list[Diagnostic]:
    """Errors first, and each once though two servers reported it."""
    found = (
        Diagnostic(
            *(finding["file"], finding["line"], finding["character"], finding["severity"]),
            *(finding["code"], finding["source"], finding["message"]),
            *(finding["end_line"], finding["end_character"]),
        )
        for finding in findings
    )
    return sorted(dict.fromkeys(found), key=Diagnostic.rank)


def listing(findings: Iterable[RecordedFinding], limit: int = 20) -> list[str]:
    return shortened([found.describe(300) for found in diagnostics(findings)], limit)


def shortened(lines: Sequence[str], limit: int) -> list[str]:
    left_out = len(lines) - limit
    return [*lines[:limit], *([f"… and {left_out:,} more."] if left_out > 0 else [])]


def families(findings: Iterable[RecordedFinding], prefixes: Sequence[str]) -> list[dict[str, Any]]:
    counts = Counter(_family(finding, prefixes) for finding in findings)
    return [{"family": family, "count": count} for family, count in sorted(counts.items())]


def _family(finding: RecordedFinding, prefixes: Sequence[str]) -> str:
    """A code's prefix. A type checker's codes have none, so its name stands for them."""
    code = finding["code"]
    known = [prefix for prefix in ("ANTI-LLM-", *prefixes) if prefix and code.startswith(prefix)]
    if known:
        return max(known, key=len)
    if finding["andon"] or finding["ruled"]:
        return "".join(code.rpartition("-")[:2]) or code
    return finding["source"]


def summary(findings: Sequence[RecordedFinding]) -> dict[str, Any]:
    """What a receipt says of some findings."""
    return {
        "errors": len(errors(findings)),
        "codes": sorted({finding["code"] for finding in findings}),
        "files": sorted({finding["file"] for finding in findings}),
    }
