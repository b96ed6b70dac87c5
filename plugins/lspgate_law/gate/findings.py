"""From a checker's diagnostics to the law's faults, and back to text."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any, Self

from lspgate.api import Call, CheckerResult, Diagnostic, Verdict
from lspgate.api.law import LAW, LawSettings, RuleBook
from lspgate_law.registry import law_of
from lspgate_law.state import FileFindings, RecordedFinding

_MAX_MESSAGE = 1000


@dataclass(frozen=True)
class Classifier:
    """Gives each diagnostic its severity, its axis and its power to pull the andon."""

    settings: LawSettings
    book: RuleBook

    @classmethod
    async def of(cls, call: Call) -> Self:
        return cls(call.config.table(LAW), await law_of(call).extensions.rulebook(call))

    def finding(self, part: CheckerResult, found: Diagnostic) -> RecordedFinding:
        rule = None if part.language_server else self.book.rules.get(found.code)
        # A pack sets its own severities, and may know better than one setting for the whole code.
        severity = (
            found.severity if rule else self.settings.severity.get(found.code, found.severity)
        )
        prefixes = *self.settings.andon_code_prefixes, *part.andon_code_prefixes
        pulls_andon = rule is not None or found.code.startswith(tuple(filter(None, prefixes)))
        typed = part.language_server and not pulls_andon
        return {
            "file": found.file,
            "line": found.line,
            "character": found.character,
            "end_line": found.end_line,
            "end_character": found.end_character,
            "severity": severity,
            "code": found.code,
            "source": found.source,
            "message": found.message[:_MAX_MESSAGE],
            "server_id": part.server_id,
            "axis": rule.axis if rule else "Type" if typed else "Domain",
            "andon": pulls_andon and severity == "error",
            "fixable": rule is not None and rule.fixable,
            "ruled": not part.language_server,
        }

    def findings(self, parts: Iterable[CheckerResult]) -> list[RecordedFinding]:
        """The errors and warnings of these checkers."""
        classified = (self.finding(part, found) for part in parts for found in part.diagnostics)
        return [finding for finding in classified if finding["severity"] in ("error", "warning")]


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
