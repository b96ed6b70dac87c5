"""From a checker's diagnostics to the findings that the law keeps."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Self

from lspgate.api import Call, CheckerResult, Diagnostic
from lspgate.api.law import LAW, LawSettings, RuleBook
from lspgate_law.registry import law_of
from lspgate_law.state import RecordedFinding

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
        if part.left_out and severity == "error":
            severity = "warning"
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
