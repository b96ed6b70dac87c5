"""SILENCE-001: a suppression that names no code, and any of lspgate's own."""

import re
from collections.abc import Iterator

from lspgate_rules.allow import Allowance
from lspgate_rules.canary.catalog import SILENCE
from lspgate_rules.document import Document
from lspgate_rules.linear import regex
from lspgate_rules.model import Hit

_SUPPRESSION = regex(
    r"(?:#|//|/\*+)[ \t]*("
    r"(?:type|pyright|ty|pyrefly):[ \t]*ignore|(?:(?:ruff|flake8):[ \t]*)?(?i:noqa)"
    r"|mypy:[ \t]*ignore-errors|pylint:[ \t]*(?:disable=all|skip-file)"
    r"|@ts-(?:ignore|nocheck)|eslint-disable(?:-next-line|-line)?"
    r"|nolint|NOLINT(?:NEXTLINE|BEGIN)?)\b"
)
_NAMES_CODES = re.compile(r" ?\[\s*\w|:\s*[A-Za-z]|\(\w")
_NAMES_ESLINT_RULES = re.compile(r"\s+[@\w]")


def find(document: Document) -> Iterator[Hit]:
    if document.grammar is None:
        return
    for match in _SUPPRESSION.finditer(document.text):
        directive, rest = match[1], document.after(match.end())
        narrow = _NAMES_ESLINT_RULES if directive.startswith("eslint") else _NAMES_CODES
        if not directive.startswith("@ts") and narrow.match(rest):
            continue
        if document.context(match.start(1)) == "comment":
            way = "use `@ts-expect-error`" if directive.startswith("@ts") else "name its code"
            message = f"`{directive}` hides every finding here. Fix the finding, or {way}."
            yield SILENCE.hit(*match.span(1), message)


def report_allowance(comment: Allowance) -> Hit:
    codes = ", ".join(comment.codes)
    if comment.has_reason:
        message = f"This comment turns off {codes} for a line."
    else:
        message = f"This comment has no effect on {codes}: give a reason after the code."
    return SILENCE.hit(comment.start, comment.end, message)
