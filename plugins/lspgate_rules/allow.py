"""Comments of the form `lspgate: allow CODE reason`."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from lspgate_rules.document import Document

_ALLOW = re.compile(r"lspgate:[ \t]*allow[ \t]+([\w.-]+(?:,[ \t]*[\w.-]+)*)")
_OPENER = re.compile(r"(#+|//+|/\*+|<!--|--|;+|%|^\s*\*)\s*$")


@dataclass(frozen=True)
class Allowance:
    """It holds for its own line, or for the next one where it stands alone."""

    start: int
    end: int
    codes: list[str]
    line: int
    has_reason: bool


def allowances(document: Document) -> Iterator[Allowance]:
    for match in _ALLOW.finditer(document.text):
        before = document.before(match.start())
        opener = _OPENER.search(before)
        if opener and _is_comment(document, match.start(), before):
            stands_alone = not before[: opener.start()].strip(" \t{")
            yield Allowance(
                *match.span(),
                codes=[code.strip() for code in match[1].split(",")],
                line=document.position(match.start())[0] + stands_alone,
                has_reason=any(map(str.isalnum, document.after(match.end()))),
            )


def _is_comment(document: Document, offset: int, before: str) -> bool:
    """A string or an example in a manual allows nothing."""
    if document.grammar is not None:
        return document.context(offset) == "comment"
    return not document.is_fenced(offset) and before.count("`") % 2 == 0
