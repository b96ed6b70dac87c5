"""Changing the text of Python's import statements, with their layout and comments kept."""

import re
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from lspgate_repairs.moves.python_names import Span, items_of, span

if TYPE_CHECKING:
    from ast_grep_py import SgNode

Change = tuple[int, int, str]

_TAKES_A_MODULE = re.compile(
    r"(^|\.)(patch(\.dict|\.multiple)?|import_module|__import__|importorskip)$"
    r"|^monkeypatch\.(setattr|delattr)$"
)
_DOTTED = re.compile(r"(?<![\w.])[^\W\d]\w*(\.\w+)*")
_PRAGMA = re.compile(r"[ \t]*#.*(noqa|ignore|disable)[^\r\n]*")


def regrouped(
    text: str, statement: "SgNode", own: str, wanted: Sequence[tuple[str, str]]
) -> Iterator[Change]:
    """`wanted` has the module to import from, if any, and the text of each of its items.

    Those of `own` stay in the statement, and each other module gets one before it.
    """
    items, source = items_of(statement), statement.field("module_name")
    stays = [origin == own and bool(own) == bool(source) for origin, _ in wanted]
    others: dict[str, list[str]] = {}
    for (origin, spelled), is_kept in zip(wanted, stays, strict=True):
        others |= {} if is_kept else {origin: [*others.get(origin, ()), spelled]}
    lines = [f"from {o} import {', '.join(each)}" for o, each in others.items() if o]
    lines = [*(f"import {item}" for item in others.get("", ())), *lines]
    if items and not any(stays):
        yield from (inserted(text, statement, line) for line in lines[:-1])
        yield *span(statement), lines[-1]
        return
    yield from (inserted(text, statement, line) for line in lines)
    if source:
        yield *span(source), own
    last_kept = max((n for n, is_kept in enumerate(stays) if is_kept), default=0)
    for index, item in enumerate(items):
        start, end = span(item.node)
        alone = re.match(r"[ \t]*,?[ \t]*(#[^\r\n]*)?(\r\n|\r|\n)", text[end:])
        if stays[index]:
            yield start, end, wanted[index][1]
        elif alone and not _before(text, start).strip() and "(" in statement.text():
            yield start - len(_before(text, start)), end + alone.end(), ""
        elif index < last_kept:
            yield start, span(items[index + 1].node)[0], ""
        else:
            yield span(items[index - 1].node)[1], end, ""


def inserted(text: str, statement: "SgNode", new: str) -> Change:
    """A statement before this one. It is excused from the same checks."""
    start, end = span(statement)
    indent, pragma = _before(text, start), _PRAGMA.match(text, end)
    joint = "; " if indent.strip() else f"{pragma[0] if pragma else ''}\n{indent}"
    return start, start, new + joint


def naming_strings(root: "SgNode") -> Iterator[tuple[int, list[str], bool]]:
    """Each dotted name in a string that stands for code: its offset, and if it is an annotation."""
    for content in root.find_all(kind="string_content"):
        _, arguments, call, *_ = [*content.ancestors(), root, root, root]
        start, text = span(content)[0], content.text()
        kinds = [each.kind() for each in content.ancestors()]
        function = call.field("function") if arguments.kind() == "argument_list" else None
        if "type" in kinds and not call.text().startswith(("Literal", "typing.Literal")):
            for name in _DOTTED.finditer(text):
                yield start + name.start(), name[0].split("."), True
        elif function and _TAKES_A_MODULE.search(function.text()):
            is_first = span(arguments.children()[1])[1] >= span(content)[1]
            if is_first and (found := _DOTTED.match(text)):
                yield start, found[0].split("."), False


def strings_in(root: "SgNode", variable: str, value: str) -> list[Span]:
    """Where this text stands in what is assigned to a variable."""
    return [
        span(content)
        for content in root.find_all(kind="string_content", regex=f"^{value}$")
        if any(
            each.kind().endswith("assignment") and each.text().startswith(variable)
            for each in content.ancestors()
        )
    ]


def _before(text: str, offset: int) -> str:
    """What precedes on the same line."""
    return text[max(text.rfind("\n", 0, offset), text.rfind("\r", 0, offset)) + 1 : offset]
