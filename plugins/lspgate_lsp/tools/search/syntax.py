"""What the text around a name says of it."""

import re
from itertools import pairwise
from typing import TYPE_CHECKING

from lspgate.api import Location, SourceFile
from lspgate.api.grammars import grammar_of
from lspgate.api.syntax import nodes_at, parse
from lspgate_lsp.declarations.tree import declarations_of

if TYPE_CHECKING:
    from ast_grep_py import SgNode

_CALLED = re.compile(r"(?:\?\.|!)?\s*(?:(?:::)?<[^;]*?>|\[[\w.*, \[\]]*\])?\s*\(|`")
_CALLS = re.compile(r"(?:@|(?<![\w$])<|\bnew\s+)[\w$.]*$")
_KEYWORD = re.compile(r"\b(?:def|class|function|fn|func|fun|sub)[\s*]+$")
_FUNCTION = re.compile(r"^(?:function|method|generator_function)_|function$|lambda|closure")
_TYPE = re.compile(r"class|interface|enum|object|struct|impl|pattern")


def looks_called(at: Location, word: str) -> bool:
    """Whether the name is followed by arguments, or is a decorator or a component."""
    line = at.source_line or ""
    before, after = line[: at.character - 1], line[at.character - 1 + len(word) :]
    return bool(_CALLED.match(after) or (_CALLS.search(before) and not after.startswith(".")))


async def is_declaration(file: SourceFile, at: Location) -> bool:
    declared = (await declarations_of(file)).at((at.line, at.character))
    return bool(declared or _KEYWORD.search(file.line(at.line)[: at.character - 1]))


def is_code(file: SourceFile, line: int) -> bool:
    """False for a line of a comment or a string, such as an example in a docstring."""
    text = file.line(line)
    nodes = nodes_of(file, Location(file.path, line, len(text) - len(text.lstrip()) + 1))
    return not any(re.search("comment|string", node.kind()) for node in nodes[:2])


def is_local(file: SourceFile, at: Location) -> bool:
    """Whether a declaration is a function's own variable, which no other file can name."""
    if not file.line(at.line)[:1].isspace() or file.line(at.line)[: at.character - 1][-1:] == ".":
        return False
    nodes = nodes_of(file, at)
    if not nodes or nodes[0].kind() != "identifier":
        return False
    for inner, outer in pairwise(nodes[1:]):
        if _TYPE.search(inner.kind()):
            return False
        if _FUNCTION.search(outer.kind()) and outer.field("body") == inner:
            return True
    return False


def nodes_of(file: SourceFile, at: Location) -> list["SgNode"]:
    grammar = grammar_of(file.path)
    offset = file.offset(at.line, at.character)
    return nodes_at(parse("\n".join(file.lines), grammar), offset) if grammar else []
