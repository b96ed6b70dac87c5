"""Giving new text the indentation of the place where it goes. What strings hold is kept."""

import re
from collections.abc import Sequence

from lspgate.api.syntax import nodes_at, parse

_LINE_END = re.compile(r"\r\n|\r|\n")
_GOES_ON = re.compile(r"(?![#/@]).*((:|=|=>)\s*(#.*)?\n|\n\s*[.|&?+])")
"""Two lines of which the second lies deeper than the first."""
_LITERALS = ("string", "heredoc")


def split_lines(text: str) -> list[str]:
    return _LINE_END.split(text.removeprefix("\ufeff"))


def indent_of(line: str) -> str:
    return line[: len(line) - len(line.lstrip(" \t"))]


def indented(
    lines: Sequence[str], indent: str, around: Sequence[str], old: str, grammar: str | None
) -> list[str]:
    """`lines` at `indent`, whatever they came with. `around` is the file, and `old` the symbol."""
    literals = _in_literals(lines, grammar)
    code = [line for number, line in enumerate(lines) if line.strip() and number not in literals]
    if _lacks_only_its_first_indent(code, indent):
        return [indent + lines[0], *lines[1:]]
    margin = indent_of(code[0])
    step, wanted = _step(code, margin), _step(around, "")

    def placed(line: str) -> str:
        if not line.strip() and margin == indent:
            return line
        if not line.strip() or not line.startswith(margin):
            return line if line.strip() else ""
        line = line.removeprefix(margin)
        if step and wanted and step[0] != wanted[0] and f"\n{indent}{step}" not in old:
            line = re.sub(f"^({step})+", lambda run: wanted * (len(run[0]) // len(step)), line)
        return indent + line

    result = [placed(line) for line in lines]
    for numbers in set(literals.values()):
        # A literal is shifted only to get back what it held before its symbol was dedented.
        if "\n".join(["", *(result[n] for n in numbers)]).rstrip() not in old:
            for number in numbers:
                result[number] = lines[number]
    return result


def _lacks_only_its_first_indent(code: Sequence[str], indent: str) -> bool:
    """As when it was copied from its first word on."""
    if not indent or not code[1:] or indent_of(code[0]):
        return False
    rest = min(map(indent_of, code[1:]), key=len)
    is_one_level = rest == indent and _GOES_ON.match(f"{code[0]}\n{code[1]}")
    return rest.startswith(indent) and not is_one_level


def _step(lines: Sequence[str], margin: str) -> str:
    """One level of indentation: the first by which a line lies deeper than the margin."""
    deeper = (indent_of(line).removeprefix(margin) for line in lines if line.strip()[:1] not in "*")
    return next((step for step in deeper if len(set(step)) == 1), "")


def _in_literals(lines: Sequence[str], grammar: str | None) -> dict[int, tuple[int, ...]]:
    """The lines that begin inside a string, each with all such lines of it. Not a docstring's."""
    if grammar is None or not lines[1:]:
        return {}
    text = "\n".join(lines)
    root, offset, by_start = parse(text, grammar), -1, dict[int, list[int]]()
    for number, line in enumerate(lines[:-1], 1):
        offset += len(line) + 1
        for node in nodes_at(root, offset):
            if node.kind() in ("interpolation", "template_substitution"):
                break
            if any(word in node.kind() for word in _LITERALS) and "concat" not in node.kind():
                whole = next((a for a in node.ancestors()[:1] if a.kind() == "string"), node)
                statement = whole.parent()
                is_alone = statement is not None and statement.text() == whole.text()
                if not (grammar == "python" and is_alone):
                    by_start.setdefault(whole.range().start.index, []).append(number)
                break
    return {number: tuple(numbers) for numbers in by_start.values() for number in numbers}
