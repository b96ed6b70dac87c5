"""Findings as an agent reads them: each with its source line, and those of one cause together."""

import re
from collections import Counter
from collections.abc import Collection, Sequence
from typing import TYPE_CHECKING

from lspgate.api import Call, Diagnostic, SourceFile
from lspgate.api.changes import Unsaved
from lspgate.api.grammars import grammar_of
from lspgate.api.results import some_of
from lspgate.api.syntax import parse
from lspgate_changes.tree.reading import read_files

if TYPE_CHECKING:
    from ast_grep_py import SgNode

_MAX_FILES_NAMED = 40
_MAX_LINE = 160
_QUOTED = re.compile(r"""[`"']([\w.]+)[`"']""")
_DECLARATION = re.compile(
    r"(function|method|class|interface|struct|trait|impl|mod|module|constructor)"
    r"(_definition|_declaration|_item|_specifier)?$"
)
_SECRET_CODES = ("ANTI-LLM-SECRET-001",)
"""Their line is not repeated."""


async def describe(
    call: Call,
    found: Sequence[Diagnostic],
    limit: int,
    doubtful: Collection[Diagnostic] = (),
    unsaved: Unsaved | None = None,
) -> list[str]:
    found = sorted(set(found), key=Diagnostic.rank)
    # Each file's first finding comes before any file's second, so that few files go unnamed.
    nth: Counter[str] = Counter()
    order = {}
    for each in found:
        nth[each.file] += 1
        order[each] = (each.severity != "error", nth[each.file])
    shown = sorted(sorted(found, key=order.__getitem__)[:limit], key=Diagnostic.rank)
    contents = read_files(
        call, sorted({d.file for d in shown}), lambda _: call.config.limits.max_file_bytes
    )
    texts = {call.show(path): data for path, data in (unsaved or {}).items()}
    files = {path: SourceFile(path, texts.get(path, data) or b"") async for path, data in contents}
    causes: dict[tuple[str, str], list[Diagnostic]] = {}
    for each in shown:
        causes.setdefault((each.severity, _cause(each, files[each.file])), []).append(each)
    containers = {
        path: _containers(file, [d for d in shown if d.file == path])
        for path, file in files.items()
    }
    lines = []
    for each in (each for group in causes.values() for each in group):
        lines.append(each.describe(240) + (" (may be older)" if each in doubtful else ""))
        source = "" if each.code in _SECRET_CODES else _excerpt(files[each.file], each)
        inside = containers[each.file].get(each)
        if context := ": ".join(filter(None, [inside and f"in {inside}", source])):
            lines.append(f"    {context}")
    if rest := [each.file for each in found if each not in shown]:
        unnamed = sorted(set(rest) - files.keys())
        also = f", also in {some_of(unnamed, _MAX_FILES_NAMED)}" if unnamed else ""
        lines.append(f"… {len(rest):,} more{also}.")
    return lines


def _cause(found: Diagnostic, file: SourceFile) -> str:
    """The name that it is about: the function that is called there, or else the one quoted."""
    line, at = file.line(found.line), found.character - 1
    if called := re.match(r"(?:\w+\.)*(\w+)\(", line[at:]):
        return called[1]
    depth = 0
    for index in range(min(at, len(line)) - 1, max(at - 500, -1), -1):
        depth += {")": 1, "(": -1}.get(line[index], 0)
        if depth < 0 and "argument" in found.message.lower():
            return "".join(re.findall(r"\w+$", line[max(index - 100, 0) : index]))
    return str([found.message, *_QUOTED.findall(found.message.partition("\n")[0])][-1])


def _excerpt(file: SourceFile, found: Diagnostic) -> str:
    line = file.line(found.line).rstrip()
    start = max(found.character - _MAX_LINE // 2, 0) if len(line.lstrip()) > _MAX_LINE else 0
    text = line[start:].lstrip()
    text = "".join(c if c.isprintable() else " " for c in text[:_MAX_LINE]) + "…" * (
        len(text) > _MAX_LINE
    )
    return f"…{text}" if start else text


def _containers(file: SourceFile, found: Sequence[Diagnostic]) -> dict[Diagnostic, str]:
    """The qualified name of the function or class around each."""
    grammar = grammar_of(file.path)
    if grammar is None or len(file.data) > 2**19 or b"\0" in file.data:
        return {}
    root, names = parse("\n".join(file.lines), grammar), {}
    for each in found:
        node, path, spot = root, [], (each.line - 1, each.character - 1)
        while inner := [child for child in node.children() if _holds(child, spot)]:
            node = inner[0]
            value = node.field("value")
            is_function = value is not None and "function" in value.kind() and _holds(value, spot)
            if is_function or _DECLARATION.search(node.kind()):
                name = node.field("name") or node.field("declarator") or node.field("type")
                path += re.findall(r"[\w$#:]+", name.text())[:1] if name else []
        names[each] = ".".join(path)
    return names


def _holds(node: "SgNode", spot: tuple[int, int]) -> bool:
    span = node.range()
    return (span.start.line, span.start.column) <= spot < (span.end.line, span.end.column)
