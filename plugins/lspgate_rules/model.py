"""Packs, their rules, and what a rule finds."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, Self

from pydantic import Field, model_validator

from lspgate.api import Severity, Table
from lspgate.api.grammars import GRAMMARS
from lspgate_rules.document import Document


@dataclass(frozen=True)
class Lookup:
    """What a text cannot tell by itself, and must be looked up before a hit counts."""

    kind: Literal["ignored", "receipt", "block", "repair", "approval", "tests", "elsewhere"]
    subjects: Sequence[str] = ()
    """The receipts that the text cites, or a pasted receipt itself."""


@dataclass(frozen=True)
class Hit:
    """A finding between two offsets of a document's text. `fix` replaces that span."""

    code: str
    start: int
    end: int
    message: str
    severity: Severity = "warning"
    fix: str | None = None
    lookup: Lookup | None = None


@dataclass(frozen=True)
class Rule:
    code: str
    severity: Severity
    axis: str
    message: str
    why: str
    pack: str
    fix: str | None = None

    def hit(
        self,
        start: int,
        end: int,
        message: str | None = None,
        severity: Severity | None = None,
        lookup: Lookup | None = None,
    ) -> Hit:
        message, severity = message or self.message, severity or self.severity
        return Hit(self.code, start, end, message, severity, lookup=lookup)


class RuleTable(Table):
    """A rule as a pack file gives it."""

    code: str = Field(pattern=r"^[A-Za-z][\w.-]*$")
    message: str = Field(min_length=1)
    severity: Severity = "error"
    axis: str = Field("Domain", min_length=1)
    why: str = ""
    files: list[str] = []
    language: str | None = None
    pattern: str | None = Field(None, min_length=1)
    where: dict[str, Any] = {}
    constraints: dict[str, dict[str, Any]] = {}
    regex: str | None = Field(None, min_length=1)
    fix: str | None = None

    @model_validator(mode="after")
    def _has_one_way_to_match(self) -> Self:
        if (self.pattern is None) == (self.regex is None):
            raise ValueError("give either `pattern` or `regex`")
        if self.regex is not None and (self.where or self.constraints):
            raise ValueError("`where` and `constraints` go with a `pattern`")
        if (self.pattern or self.language) and self.language not in GRAMMARS:
            raise ValueError(f"`language` must be one of {', '.join(GRAMMARS)}")
        return self


@dataclass(frozen=True)
class Matcher:
    """How one rule of a pack file is searched for."""

    covers: Callable[[Document], bool]
    find: Callable[[Document], Iterable[Hit]]


@dataclass(frozen=True)
class Pack:
    """With an `error` it did not load, and has no rules."""

    id: str
    version: str | None
    file: str | None
    rules: Sequence[Rule] = ()
    matchers: Sequence[Matcher] = ()
    definitions: Mapping[str, Mapping[str, Any]] = field(default_factory=dict)
    """Each rule's keys as the file gives them, by code."""
    error: str | None = None
