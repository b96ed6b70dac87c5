"""TEST-001: a test that is always skipped, or that asserts nothing."""

import re
from collections.abc import Iterator
from typing import TYPE_CHECKING

from lspgate.api.grammars import JAVASCRIPT
from lspgate_rules.canary.catalog import TEST
from lspgate_rules.document import Document
from lspgate_rules.linear import regex
from lspgate_rules.model import Hit

if TYPE_CHECKING:
    from ast_grep_py import SgNode

_SKIPS = {
    "python": regex(
        r"(@(?:pytest\.mark\.|unittest\.)skip|\bpytestmark = pytest\.mark\.skip)\b"
        r"|def test\w*\([^\n]*:\n[ \t]+(pytest\.skip|self\.skipTest)\("
    ),
    "go": regex(r"\*testing\.T\) \{\s*(t\.Skip(?:Now|f)?)\("),
    "rust": regex(r"(#\[ignore)\b"),
    **dict.fromkeys(("java", "kotlin"), regex(r"(@(?:Disabled|Ignore))\b")),
    **dict.fromkeys(
        JAVASCRIPT,
        regex(r"""^[ \t]*((?:it|test|describe)\.skip|x(?:it|test|describe))\(\s*["'`]"""),
    ),
}
"""Skips with no condition. The one group that matches is the place to show."""

_TESTS = {
    "python": regex(r"\bdef (test\w*)\("),
    **dict.fromkeys(JAVASCRIPT, regex(r"""^[ \t]*(it|test)(?:\.only)?\(\s*["'`]""")),
}
_WHOLE = ("function_definition", "call_expression")
_ASSERTION = regex(
    r"(?i)assert|expect|should|raise|warns|throw|fail|verify|check|ensure|validate|snapshot"
    r"|until|wait_?for|\byield\b|benchmark|\bt\.\w+\(|\bdone\b|\bskip"
)
_IDLE = regex(
    r"(?:^|\s)(?:#|//).*|\bassert (?:True|1|1 == 1)[ \t]*(?:$|[,#].*)|\.assertTrue\(True\)"
    r"|expect\(true\)\.to\w+\((?:true)?\)"
)
_PLAIN_ASSERTION = regex(r"^[ \t]*(?:assert |expect\(|self\.assert\w+\()[^Tt1]")


def find(document: Document) -> Iterator[Hit]:
    grammar = document.grammar or ""
    if grammar not in _SKIPS or not (document.is_test or grammar == "rust"):
        return
    for match in _SKIPS[grammar].finditer(document.text):
        start, end = match.span(match.lastindex or 0)
        if document.context(start) == "code":
            yield TEST.hit(start, end, "This test is always skipped. Fix it or remove it.")
    tests = list(_TESTS[grammar].finditer(document.text)) if grammar in _TESTS else []
    ends = [*(test.start() for test in tests[1:]), len(document.text)]
    for test, end in zip(tests, ends, strict=False):
        # Most tests show an assertion at a glance, which spares the parse.
        glance = _PLAIN_ASSERTION.search(document.text[test.end() : end])
        if not glance and _asserts_nothing(document, test.start(1)):
            yield TEST.hit(*test.span(1), "This test asserts nothing. Check its result.")


def _asserts_nothing(document: Document, name: int) -> bool:
    if document.context(name) != "code":
        return False
    test = next((node for node in document.nodes_at(name) if node.kind() in _WHOLE), None)
    if test is None or _is_excused(test):
        return False
    body = test.field("body") or test.find({"rule": {"kind": "statement_block"}})
    return body is not None and not _asserts(document, body.text())


def _is_excused(test: "SgNode") -> bool:
    """A fixture or a nested function is no test, and a skipped test was reported already."""
    if test.kind() != "function_definition":
        return False
    parent = test.parent()
    head = parent.text().partition("def ")[0] if parent and "decorated" in parent.kind() else ""
    nested = any(node.kind() == "function_definition" for node in test.ancestors())
    return nested or re.search(r"fixture|skip\b|xfail|abstract", head) is not None


def _asserts(document: Document, body: str) -> bool:
    """By itself, or through a helper of the same file."""
    if _ASSERTION.search(_IDLE.sub("", body)):
        return True
    for name in set(re.findall(r"\b(\w+)\(", body)):
        helper = re.search(rf"\b(?:def|function|const) ({name})\b", document.text)
        definition = document.nodes_at(helper.start(1))[1:2] if helper else []
        if any(_ASSERTION.search(node.text()) for node in definition):
            return True
    return False
