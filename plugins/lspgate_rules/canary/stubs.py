"""STUB-001: a function whose whole body is a placeholder."""

import re
from collections.abc import Iterator

from lspgate_rules.canary.catalog import STUB
from lspgate_rules.document import Document
from lspgate_rules.linear import regex
from lspgate_rules.model import Hit

_PYTHON = regex(
    r"^(?P<indent>[ \t]*)(?:async )?def (?P<name>\w+)(?:\[[^\n(]*\])?"
    r"\((?:[^()]|\([^()]*\))*\)[^:\n]*:"
    r'(?P<notes>(?:\s|#.*\n|"""(?:[^"]|"[^"]|""[^"])*""")*)'
    r"(?P<body>pass|\.\.\.|raise NotImplementedError(?:\(.*\))?"
    r"""|return(?: (?:None|True|False|0|\[\]|\{\}|""|''))?)[ \t]*(?P<comment>#.*)?$"""
)
_NAME = _PYTHON.groupindex["name"]  # RE2 gives positions by number only.
_NOTES = r"(?:\s|//.*\n|/\*[^*]*\*/)*"
_UNWRITTEN = r"""["'`][^\n"'`]*(?i:not (?:yet )?implemented|unimplemented|todo|implement me)"""
_BRACES = regex(
    rf"\{{{_NOTES}(?:(?:todo|unimplemented)!\(.*\)|TODO\(.*\)"
    rf"|(?:throw new \w+|panic!?|fatalError)\({_UNWRITTEN}.*\)"
    rf"|throw new NotImplemented\w*\(.*\));?{_NOTES}\}}"
    rf"|\{{\s*(?://|/\*)[ \t]*(?i:(?:TODO|FIXME)\W+implement|placeholder\b|stub\b).*\n{_NOTES}"
    rf"(?:return[^\n]{{0,12}}\s*)?\}}"
)
_UNFINISHED = re.compile(r"TODO|FIXME|(?i:not (yet implemented|implemented yet)|implement me)")
_TO_WRITE = re.compile(r"(?i)(TODO|FIXME)\W+implement|#\s*(placeholder|stub)\b")
_UNEXPLAINED = re.compile(r"(?i)\(\)|not implemented")
_MEANT_EMPTY = re.compile(r"no_?op|nothing|ignore|dummy|null|^_+$|^on_")
_FUNCTION = re.compile(r"(function|method|constructor)_(de|item|expression)|arrow_function")
_NEXT_LINE = re.compile(r"\n([ \t]*)[^\s#]")


def find(document: Document) -> Iterator[Hit]:
    # Test doubles and declaration files are empty by design.
    if document.grammar is None or document.is_test or document.extension == "pyi":
        return
    if document.grammar == "python":
        for match in _PYTHON.finditer(document.text):
            if _is_python_stub(document, match):
                yield STUB.hit(*match.span(_NAME), _message(match["name"]))
        return
    for match in _BRACES.finditer(document.text):
        if document.context(match.start()) == "code":
            nodes = document.nodes_at(match.start())[1:4]
            owners = [node for node in nodes if node.kind() != "function_body"][:2]
            if function := next((n for n in owners if _FUNCTION.search(n.kind())), None):
                name = function.field("name")
                span = (name or nodes[0]).range()
                message = _message(name.text() if name else None)
                yield STUB.hit(span.start.index, span.end.index, message)


def _is_python_stub(document: Document, match: re.Match[str]) -> bool:
    """An empty method is usually a hook or abstract, so it counts only when it says otherwise."""
    following = _NEXT_LINE.search(document.text, match.end())
    if following and len(following[1]) > len(match["indent"]):
        return False
    body, notes = match["body"], match["notes"] + (match["comment"] or "")
    earlier = document.text[max(0, match.start() - 400) : match.start()].splitlines()
    above = next((line.strip() for line in earlier[::-1] if not line.lstrip().startswith("#")), "")
    if body.startswith("return"):
        suspect = bool(_TO_WRITE.search(notes))
    elif _UNFINISHED.search(notes + body):
        suspect = "abstract" not in above
    elif match["indent"] or above.startswith("@") or above == ")":
        suspect = False
    else:
        explained = "#" in notes or _MEANT_EMPTY.search(match["name"])
        suspect = not explained and ("(" not in body or _UNEXPLAINED.search(body) is not None)
    return suspect and document.context(match.start(_NAME)) == "code"


def _message(name: str | None) -> str:
    subject = f"The body of `{name}`" if name else "This function's body"
    return f"{subject} is a placeholder. Write it or remove it."
