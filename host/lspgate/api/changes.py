"""A change to some files, and what it did to their findings."""

from collections.abc import Sequence
from dataclasses import dataclass

from lspgate.api.results import Diagnostic
from lspgate.api.verdicts import Part, Verdict


@dataclass(frozen=True)
class FileChange:
    """One file that differs from a base. Its present content is on disk."""

    path: str
    before: bytes | None
    """None for a file that the base lacks, and where `before_known` is False."""
    deleted: bool = False
    renamed_from: str | None = None
    """Where `before` lay. That path is also in the set, as deleted."""
    before_known: bool = True


@dataclass(frozen=True)
class Finding:
    """A diagnostic, with the file's absolute path and the part of the verdict that holds it."""

    path: str
    diagnostic: Diagnostic
    part: Part
    may_be_older: bool = False
    """No verdict for the base could be had."""


@dataclass(frozen=True)
class Judgement:
    changes: Sequence[FileChange] = ()
    verdicts: Sequence[Verdict] = ()
    """The present verdict of each file that was checked: changed files and dependents."""
    new: Sequence[Finding] = ()
    """The errors and warnings in `verdicts` that the base lacks."""
    owned: Sequence[Finding] = ()
    """All in `verdicts` that may block the call's conversation, from this edit or an earlier one.

    Left out: what another may have made, what may be older, and a stand-in checker's findings.
    """
    cut_short: bool = False
    """There were more dependents than were checked."""
