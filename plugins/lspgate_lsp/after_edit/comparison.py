"""Comparing files' present verdicts with those of a base."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from lspgate.api import Call, Diagnostic, FileChange, Finding, SourceFile, Verdict
from lspgate_lsp.after_edit.imports import module_names
from lspgate_lsp.after_edit.matching import match
from lspgate_lsp.checker import Checker
from lspgate_lsp.fleet import Fleet
from lspgate_lsp.tools.locations import WORD

_UNRESOLVED = re.compile(
    r"cannot (find|resolve)|not be resolved|not found|unresolved|unknown import|could not import"
    r"|no (member|module|such file)|not a known attribute of module",
    re.IGNORECASE,
)
_RELATIVE_IMPORT = re.compile(r"""from\s+\.|["']\.\.?/""")


@dataclass(frozen=True)
class Outcome:
    """One file's present verdict, and how it differs from the base's."""

    verdict: Verdict
    lines: Sequence[str] = ()
    new: Sequence[Finding] = ()
    gone: Sequence[Diagnostic] = ()

    def in_doubt(self) -> "Outcome":
        return replace(self, new=[replace(found, may_be_older=True) for found in self.new], gone=())


def findings_of(verdict: Verdict) -> list[Finding]:
    """Its errors and warnings, each once."""
    parts = {found: part for part in reversed(verdict.parts) for found in part.diagnostics}
    serious = (found for found in verdict.diagnostics if found.severity in ("error", "warning"))
    return [Finding(verdict.path, found, parts[found]) for found in serious]


class Comparison:
    def __init__(
        self,
        fleet: Fleet,
        changes: Sequence[FileChange],
        stored: Mapping[str, Verdict] | None = None,
        files_per_turn: int | None = None,
    ) -> None:
        """`stored` are verdicts that held for the base. It gains those that are worked out."""
        self._fleet = fleet
        self._changes = {change.path: change for change in changes}
        self._bases = dict(stored or {})
        self._files_per_turn = files_per_turn
        self._old = {
            change.path: SourceFile(change.path, change.before)
            for change in changes
            if change.before is not None and not change.deleted and b"\0" not in change.before
        }

    async def check(self, call: Call, paths: Sequence[str]) -> list[Outcome]:
        checker = Checker(self._fleet, call, files_per_turn=self._files_per_turn)
        verdicts = await checker.verdicts(paths)
        present = [Outcome(v, checker.lines_of(v.path)) for v in verdicts]
        return await self.against_base(call, present)

    async def against_base(self, call: Call, present: Sequence[Outcome]) -> list[Outcome]:
        # Only files with findings need a base.
        wanted = [
            outcome.verdict.path
            for outcome in present
            if findings_of(outcome.verdict) and self._lacks_base(outcome.verdict.path)
        ]
        if wanted:
            checker = Checker(self._fleet, call, [*self._old.values()], self._files_per_turn)
            self._bases |= zip(wanted, await checker.verdicts(wanted), strict=True)
        return [self._compare(call, outcome) for outcome in present]

    def forget_bases(self) -> None:
        """Other files have changed, so what was stored no longer differs by these changes alone."""
        self._bases.clear()

    def _lacks_base(self, path: str) -> bool:
        if path in self._changes and path not in self._old:
            return False
        return path not in self._bases or bool(self._bases[path].gaps)

    def _compare(self, call: Call, outcome: Outcome) -> Outcome:
        verdict, lines = outcome.verdict, outcome.lines
        change, base = self._changes.get(verdict.path), self._bases.get(verdict.path)
        findings = findings_of(verdict)
        if change and change.path not in self._old:
            is_created = change.before is None and change.before_known
            return Outcome(verdict, lines, findings) if is_created else _doubt(outcome, findings)
        if base is None:
            return Outcome(verdict, lines)
        # A checker counts only where it finished both times.
        finished = [{p.server_id for p in v.parts if not p.failure} for v in (base, verdict)]
        earlier = [f.diagnostic for f in findings_of(base) if f.part.server_id in finished[1]]
        old_lines = self._old[verdict.path].lines if change else lines
        fresh, gone = match(old_lines, earlier, lines, [found.diagnostic for found in findings])
        is_sure = all(change.before_known or change.deleted for change in self._changes.values())
        new, unmatched = [], set(fresh)
        for found in findings:
            if self._lost_its_module(call, found, lines):
                new.append(found)
            elif found.diagnostic in unmatched:
                has_base = found.part.server_id in finished[0] or not found.part.language_server
                new.append(replace(found, may_be_older=not (has_base and (is_sure or change))))
        return Outcome(verdict, lines, new, gone)

    def _lost_its_module(self, call: Call, found: Finding, lines: Sequence[str]) -> bool:
        """Old text laid over a deleted module does not bring it back, so the base lacks it too."""
        rules, diagnostic = call.place.rules, found.diagnostic
        if not _UNRESOLVED.search(diagnostic.message):
            return False
        own = self._changes.get(found.path)
        if own and own.renamed_from and rules.parent(own.renamed_from) != rules.parent(own.path):
            line = "".join(lines[diagnostic.line - 1 : diagnostic.line])
            if _RELATIVE_IMPORT.search(line):
                return True
        quoted = " ".join(re.findall(r"""["'`]([^"'`\n]+)["'`]""", diagnostic.message)[:2])
        said = set(WORD.findall(quoted or diagnostic.message))
        return any(
            words <= said
            for change in self._changes.values()
            if change.deleted
            for folder, name in [rules.split(change.path)]
            for words in module_names([rules.name(folder)], name, "python")
        )


def _doubt(outcome: Outcome, findings: Sequence[Finding]) -> Outcome:
    return replace(outcome, new=findings).in_doubt()
