"""A set of packs, and the scan of one text with all of them."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import cached_property
from itertools import count, islice

from lspgate.api import WORKSPACE_FILE, law
from lspgate.api.config import WORKSPACE_FOLDER
from lspgate.api.law import LawSettings
from lspgate_rules.allow import allowances
from lspgate_rules.canary.catalog import BROKEN_PACK, CANARY
from lspgate_rules.document import Document
from lspgate_rules.model import Hit, Pack, Rule
from lspgate_rules.packs import broken_pack

MAX_HITS = 1000
"""Of one rule in one file."""

_serials = count()


class PackSet:
    """A pack that repeats the id of an earlier one, or one of its codes, does not load."""

    def __init__(self, packs: Iterable[Pack], canary: bool = True) -> None:
        self.fingerprint = next(_serials)
        self.packs: list[Pack] = []
        self._canary = canary
        self._rules: dict[str, Rule] = {BROKEN_PACK.code: BROKEN_PACK}
        for pack in (CANARY, *packs) if canary else packs:
            clash = None if pack.error else self._clash(pack)
            self.packs.append(broken_pack(str(pack.file), clash, pack.id) if clash else pack)
            self._rules |= {rule.code: rule for rule in self.packs[-1].rules}
        self.errors = [pack.error for pack in self.packs if pack.error]

    def about(self, code: str) -> Rule | None:
        return self._rules.get(code)

    @cached_property
    def for_the_gate(self) -> law.RuleBook:
        rules = {
            code: law.Rule(rule.axis, rule.why, rule.pack, rule.fix is not None)
            for code, rule in self._rules.items()
        }
        return law.RuleBook(rules, self.errors)

    def scan(self, document: Document, settings: LawSettings) -> list[Hit] | None:
        """What the rules find and no comment allows. None when no rule covers the file."""
        if document.name == WORKSPACE_FILE or document.name.startswith(f"{WORKSPACE_FOLDER}/"):
            # No agent may edit these, so an error here would be a dead end.
            errors = [pack.error for pack in self.packs if pack.file == document.name]
            return [BROKEN_PACK.hit(0, 0, error) for error in errors if error] or None
        matchers = [each for pack in self.packs for each in pack.matchers if each.covers(document)]
        searches = [matcher.find(document) for matcher in matchers]
        covered = bool(matchers)
        if self._canary:
            from lspgate_rules.canary import detectors

            searches += detectors.searches(document, settings)
            covered = covered or detectors.covers(document)
        hits = [hit for search in searches for hit in islice(search, MAX_HITS)]
        return list(self._without_allowed(document, hits)) if hits or covered else None

    def _without_allowed(self, document: Document, hits: list[Hit]) -> Iterator[Hit]:
        comments = list(islice(allowances(document), MAX_HITS))
        allowed = {(code, each.line) for each in comments if each.has_reason for code in each.codes}
        for hit in hits:
            lines = (document.position(offset)[0] for offset in (hit.start, hit.end))
            if not (allowed and any((hit.code, line) in allowed for line in lines)):
                yield hit
        if self._canary:
            from lspgate_rules.canary.silence import report_allowance

            # Added last, so that no comment can hide another.
            yield from map(report_allowance, comments)

    def _clash(self, pack: Pack) -> str | None:
        for other in self.packs:
            if other.id == pack.id and not other.error:
                return f"its id `{pack.id}` belongs to {other.file or 'the built-in pack'}"
        for rule in pack.rules:
            if rule.code in self._rules:
                return f"the code {rule.code} belongs to the pack `{self._rules[rule.code].pack}`"
        return None


def with_severity(hit: Hit, settings: LawSettings) -> Hit:
    """The hit with the severity that the workspace gives its code."""
    if hit.lookup is not None and hit.lookup.kind == "elsewhere":
        return hit  # Unknown never becomes refused.
    return replace(hit, severity=settings.severity.get(hit.code, hit.severity))
