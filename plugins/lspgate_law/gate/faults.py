"""From a checker's diagnostics to the law's faults, and back to text."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any, Self

from lspgate.api import Call, CheckerResult, Diagnostic, Verdict
from lspgate_law.hookspecs import RuleBook
from lspgate_law.mesh.state import Charge, Fault
from lspgate_law.registry import Laws
from lspgate_law.settings import LAW, LawSettings
from lspgate_rules.source import is_excluded

_MAX_MESSAGE = 1000


@dataclass(frozen=True)
class Grader:
    """Gives each diagnostic its severity, its axis and its power to pull the andon."""

    settings: LawSettings
    book: RuleBook

    @classmethod
    async def of(cls, call: Call) -> Self:
        return cls(call.config.table(LAW), await Laws.of(call.host).rulebook(call))

    def excludes(self, file: str) -> bool:
        return is_excluded(file, self.settings)

    def fault(self, part: CheckerResult, found: Diagnostic) -> Fault:
        rule = None if part.language_server else self.book.rules.get(found.code)
        # A pack grades its own findings, and may know better than one setting for the whole code.
        severity = (
            found.severity if rule else self.settings.severity.get(found.code, found.severity)
        )
        prefixes = *self.settings.andon_code_prefixes, *part.andon_code_prefixes
        lawful = rule is not None or found.code.startswith(tuple(filter(None, prefixes)))
        typed = part.language_server and not lawful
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
            "andon": lawful and severity == "error",
            "fixable": rule is not None and rule.fixable,
            "ruled": not part.language_server,
        }

    def faults(self, parts: Iterable[CheckerResult]) -> list[Fault]:
        """The errors and warnings of these checkers."""
        graded = (self.fault(part, found) for part in parts for found in part.diagnostics)
        return [fault for fault in graded if fault["severity"] in ("error", "warning")]


def errors(faults: Iterable[Fault]) -> list[Fault]:
    return [fault for fault in faults if fault["severity"] == "error"]


def charges_of(faults: Iterable[Fault], verdicts: Iterable[Verdict]) -> dict[str, Charge]:
    digests = {verdict.file: verdict.digest for verdict in verdicts}
    charges: dict[str, Charge] = {}
    for fault in errors(faults):
        empty: Charge = {"digest": digests[fault["file"]], "faults": []}
        charges.setdefault(fault["file"], empty)["faults"].append(fault)
    return charges


def diagnostics(faults: Iterable[Fault]) -> list[Diagnostic]:
    """Errors first, and each once though two servers reported it."""
    found = (
        Diagnostic(
            *(fault["file"], fault["line"], fault["character"], fault["severity"]),
            *(fault["code"], fault["source"], fault["message"]),
            *(fault["end_line"], fault["end_character"]),
        )
        for fault in faults
    )
    return sorted(dict.fromkeys(found), key=Diagnostic.rank)


def listing(faults: Iterable[Fault], limit: int = 20) -> list[str]:
    return shortened([found.describe(300) for found in diagnostics(faults)], limit)


def shortened(lines: Sequence[str], limit: int) -> list[str]:
    left_out = len(lines) - limit
    return [*lines[:limit], *([f"… and {left_out:,} more."] if left_out > 0 else [])]


def families(faults: Iterable[Fault], prefixes: Sequence[str]) -> list[dict[str, Any]]:
    counts = Counter(_family(fault, prefixes) for fault in faults)
    return [{"family": family, "count": count} for family, count in sorted(counts.items())]


def _family(fault: Fault, prefixes: Sequence[str]) -> str:
    """A code's prefix. A type checker's codes have none, so its name stands for them."""
    code = fault["code"]
    known = [prefix for prefix in ("ANTI-LLM-", *prefixes) if prefix and code.startswith(prefix)]
    if known:
        return max(known, key=len)
    if fault["andon"] or fault["ruled"]:
        return "".join(code.rpartition("-")[:2]) or code
    return fault["source"]


def summary(faults: Sequence[Fault]) -> dict[str, Any]:
    """What a receipt says of some findings."""
    return {
        "errors": len(errors(faults)),
        "codes": sorted({fault["code"] for fault in faults}),
        "files": sorted({fault["file"] for fault in faults}),
    }
