"""Replacing a declaration, adding text beside it, and deleting it."""

import re
from collections.abc import Sequence
from itertools import takewhile
from pathlib import PurePath

from lspgate.api import Call, Declaration, Failure, Location, SourceFile, counted, servers_of
from lspgate.api.declarations import Point
from lspgate.api.grammars import BY_EXTENSION
from lspgate_repairs.edits import Edit
from lspgate_repairs.indenting import indent_of, indented, split_lines
from lspgate_repairs.proposals import Proposal, WorkspaceEdit, refusal
from lspgate_repairs.schemas import Change
from lspgate_repairs.staging import is_source

_TITLES = {"replace": "Replace", "before": "Insert before", "after": "Insert after"}
_SHOWN_USES = 15


async def own_declaration(
    call: Call, symbol: str, path: str | None, line: int | None
) -> Declaration:
    found = await servers_of(call).declaration(call, symbol, path, line)
    if not (call.place.boundary(found.file.path) and is_source(call, found.file.path)):
        raise Failure(
            "no-repair",
            f"`{symbol}` is declared outside the project, in {call.show(found.file.path)}. "
            "Name something that the project declares.",
        )
    return found


async def propose_edit(call: Call, params: Change) -> Proposal:
    found = await own_declaration(call, params.symbol or "", params.file_path, params.line)
    file, where = found.file, f"{call.show(found.file.path)}:{found.line}"
    if found.span is None:
        cause = f"`{found.name}` at {where} has no declaration of its own"
        raise Failure("bad-position", f"{cause}. Edit the function or statement that holds it.")
    if found.shared_with and params.kind == "delete":
        cause = f"{where} also declares `{'`, `'.join(found.shared_with)}`"
        raise refusal("shared", cause, "Replace the declaration instead.")
    if params.kind == "delete" and not params.force:
        await _refuse_while_used(call, found, found.span)
    if (await call.read(file.path)).data != file.data:
        raise refusal("stale", f"{where} has changed since it was resolved", "Ask again.")
    edit = edit_for(found, params.kind, params.content or "")
    title = f"{_TITLES.get(params.kind, 'Delete')} `{found.name}`"
    return Proposal(title, "edit", None, WorkspaceEdit({file.path: [edit] if edit else []}))


def edit_for(found: Declaration, kind: str, content: str) -> Edit | None:
    assert found.span
    file, ((first, start), (last, end)) = found.file, found.span
    grammar = BY_EXTENSION.get(PurePath(file.path).suffix[1:].lower())
    indent, old = indent_of(file.line(first)), "\n".join(found.lines)
    is_alone = start == 1 and end > len(file.line(last).rstrip())
    if kind == "delete":
        return _deletion(file, first, last, grammar) if is_alone else _edit(file, *found.span, "")
    given = split_lines(content)
    ahead, behind = _blank_run(given), _blank_run(given[::-1])
    lines = indented(given[ahead : len(given) - behind], indent, file.lines, f"\n{old}", grammar)
    text = "\n".join(lines)
    if kind == "replace":
        if _dedented(old) == _dedented(text) or old.strip() == content.strip():
            return None
        return _replacement(file, found.span, old, text if start == 1 else text.lstrip())
    gap = _gap(found, first, last, lines, grammar) if is_alone else 0
    if kind == "before":
        joint = "\n" * (1 + (behind - 1 if behind > 1 else gap))
        text = text + joint if start == 1 else f"{text.lstrip()}\n{indent}"
        return _edit(file, (first, start), (first, start), text)
    at = (last, len(file.line(last)) + 1) if is_alone else (last, end)
    return _edit(file, at, at, "\n" * (1 + (ahead or gap)) + text)


def _dedented(text: str) -> str:
    """Without what dedenting a text loses."""
    return re.sub(r"(?m)^[ \t]+$", "", text).rstrip()


def _replacement(file: SourceFile, span: tuple[Point, Point], old: str, new: str) -> Edit:
    """The lines that both begin and end with stay, and so keep their own line ends and bytes."""
    before, after = old.split("\n"), new.split("\n")
    most = min(len(before), len(after)) - 1
    head = _common(before[:most], after[:most])
    tail = _common(before[::-1][: most - head], after[::-1][: most - head])
    (first, start), (last, end) = span
    begin = first + head, 1 if head else start
    finish = last - tail, len(file.line(last - tail)) + 1 if tail else end
    return _edit(file, begin, finish, "\n".join(after[head : len(after) - tail]))


def _deletion(file: SourceFile, first: int, last: int, grammar: str | None) -> Edit:
    """Its lines, and the blank ones that would be left over."""
    earlier, later = file.lines[: first - 1][::-1], file.lines[last:]
    above, below = _blank_run(earlier), _blank_run(later)
    indent, following = indent_of(file.line(first)), file.line(last + below + 1)
    is_last = below == len(later) or len(indent_of(following)) < len(indent)
    code = (line for line in earlier if line.strip() and not line.lstrip().startswith("#"))
    if grammar == "python" and is_last and len(indent_of(next(code, indent))) < len(indent):
        return _edit(file, (first, 1), (last, len(file.line(last)) + 1), f"{indent}pass")
    if is_last:
        below = 0
    else:
        # The wider gap stays, but a block does not begin with one.
        opens = above == len(earlier) or len(indent_of(earlier[above])) < len(indent)
        above, below = (0, below) if opens or above >= below else (above, 0)
    return Edit((first - 1 - above, 0), (last + below, 0), "")


def _gap(found: Declaration, first: int, last: int, new: Sequence[str], grammar: str | None) -> int:
    """How many blank lines go between the declaration and a new neighbour."""
    lines = found.file.lines
    is_top = grammar == "python" and not indent_of(lines[first - 1])
    defines = any(re.match(r"(async |def |class )", line) for line in (*found.lines, *new))
    above, below = _blank_run(lines[: first - 1][::-1]), _blank_run(lines[last:])
    around = [above] * (above < first - 1) + [below] * (last + below < len(lines))
    if is_top and defines:
        return min(max(around, default=2), 2) or 2
    return 1 if first < last or new[1:] else min(*around, 1) if around else 1


def _blank_run(lines: Sequence[str]) -> int:
    return sum(1 for _ in takewhile(lambda line: not line.strip(), lines))


def _common(one: Sequence[str], other: Sequence[str]) -> int:
    return sum(1 for _ in takewhile(lambda pair: pair[0] == pair[1], zip(one, other, strict=True)))


def _edit(file: SourceFile, start: Point, end: Point, text: str) -> Edit:
    span = {"start": file.to_lsp(*start), "end": file.to_lsp(*end)}
    return Edit.from_lsp({"range": span, "newText": text})


async def _refuse_while_used(call: Call, found: Declaration, span: tuple[Point, Point]) -> None:
    asked = {"file_path": found.file.path, "line": found.line, "character": found.character}
    result, own = await call.invoke("LspFindReferences", **asked), call.show(found.file.path)
    uses = [
        at
        for at in result.locations
        if not (at.file == own and span[0] <= (at.line, at.character) < span[1])
    ]
    if uses:
        cause = f"`{found.name}` is still used in {counted(len(uses), 'place')}"
        listing = "\n".join(["Remove these uses first, or force it:", *describe(uses, _SHOWN_USES)])
        raise refusal("in-use", cause, listing, locations=[vars(at) for at in uses])
    if result.failed:
        why = result.text.partition("): ")[2].partition("\n")[0]
        raise refusal("incomplete", f"Not all uses of `{found.name}` could be sought", why)


def describe(places: Sequence[Location], limit: int) -> list[str]:
    lines = [f"{at.file}:{at.line}: {(at.source_line or '').strip()[:100]}" for at in places]
    return [*lines[:limit], *([f"… {len(lines) - limit:,} more"] if lines[limit:] else [])]
