"""Whether a character of a source text is code, a comment or a string."""

from bisect import bisect_right
from typing import TYPE_CHECKING, Literal

if TYPE_CHECKING:
    from ast_grep_py import SgNode

Context = Literal["code", "comment", "string"]

_STRING_KINDS = ("string", "heredoc", "jsx_text", "scalar", "regex")
_CODE_IN_STRING = ("interpolation", "template_substitution")


def parse(text: str, grammar: str) -> "SgNode":
    from ast_grep_py import SgRoot

    return SgRoot(text, grammar).root()


def nodes_at(root: "SgNode", offset: int) -> list["SgNode"]:
    """The nodes that hold a character, innermost first."""
    nodes = [root]
    while children := nodes[-1].children():
        index = bisect_right(children, offset, key=lambda node: node.range().start.index) - 1
        if index < 0 or children[index].range().end.index <= offset:
            break
        nodes.append(children[index])
    return nodes[::-1]


def context_at(root: "SgNode", offset: int) -> Context:
    for node in nodes_at(root, offset):
        kind = node.kind()
        if "comment" in kind:
            return "comment"
        if kind in _CODE_IN_STRING:
            break
        if any(word in kind for word in _STRING_KINDS):
            return "string"
    return "code"
