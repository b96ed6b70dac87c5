"""A file's text without the parts that other files cannot see."""

import hashlib
import re
from collections.abc import Iterable
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from ast_grep_py import SgNode

_BLANK = re.compile(r"[ \t\r]*\n(?:[ \t\r]*\n)*")


def parse(text: str, grammar: str) -> "SgNode":
    from ast_grep_py import SgRoot

    return SgRoot(text, grammar).root()


def digest_without(text: str, parts: Iterable[tuple["SgNode", str]]) -> bytes:
    """Of the text with each node replaced, and without empty lines."""
    spans = sorted((node.range().start.index, -node.range().end.index, by) for node, by in parts)
    pieces, at = [], 0
    for start, end, by in spans:
        if start >= at:
            pieces += [text[at:start], by]
            at = -end
    kept = _BLANK.sub("\n", "".join([*pieces, text[at:], "\n"])).lstrip("\n")
    return hashlib.blake2b(kept.encode(errors="replace"), digest_size=16).digest()
