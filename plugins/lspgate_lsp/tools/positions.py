"""Finding the position that a caller means: by name, or by line and column."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NoReturn

from lspgate.api import Failure, SourceFile, Symbol, counted
from lspgate_lsp.tools.locations import WORD, Target, columns, position_of, targets, words
from lspgate_lsp.tools.outline import outline_of
from lspgate_lsp.tools.paging import excerpt
from lspgate_lsp.tools.requests import FileRequest
from lspgate_lsp.tools.schemas import Position
from lspgate_lsp.tools.search_scope import read_all

_DEFINITION = "textDocument/definition"
_HOLD_LOCALS = ("function", "method", "constructor")
_MAX_USES = 40
_MAX_CANDIDATES = 12


@dataclass(frozen=True)
class ResolvedPosition:
    line: int
    character: int
    label: str = ""

    def word(self, file: SourceFile) -> str:
        hits = WORD.finditer(file.line(self.line))
        return next((hit[0] for hit in hits if hit.start() < self.character <= hit.end() + 1), "")


async def resolve(request: FileRequest, params: Position) -> ResolvedPosition:
    file, shown = request.file, request.call.show(request.file.path)
    _check_bounds(file, shown, params)
    if not params.symbol:
        assert params.line is not None and params.character is not None
        return ResolvedPosition(params.line, params.character)
    name = params.symbol.strip()
    wanted = words(name)
    spots = []
    if wanted and request.session.server.offers("textDocument/documentSymbol"):
        declared = _declarations(await outline_of(request, file), wanted)
        if params.line is None:
            # Overloads, and a property with its setter, are one declaration.
            spots = list({at.label: at for at in reversed(list(declared))}.values())[::-1]
        else:
            spots = [at for at in declared if at.line == params.line][:1]
    spots = spots or await _uses(request, name, params)
    if len(spots) == 1:
        return spots[0]
    if spots:
        _ambiguous(file, shown, name, sorted(spots, key=lambda at: at.line))
    where = shown if params.line is None else f"line {params.line} of {shown}"
    raise Failure(
        "bad-position",
        f"There is no `{name}` in {where}. LspDocumentSymbol lists the file's names, and "
        "LspWorkspaceSymbol searches all files.",
    )


def _check_bounds(file: SourceFile, shown: str, params: Position) -> None:
    count = len(file.lines) - (len(file.lines) > 1 and not file.lines[-1])
    if params.line is not None and not 1 <= params.line <= count:
        cause = f"{shown} has {counted(count, 'line')}, so there is no line {params.line}"
    elif params.symbol or params.line is None or params.character is None:
        return
    elif not 1 <= params.character <= (length := len(file.line(params.line))) + 1:
        cause = f"Line {params.line} of {shown} has {counted(length, 'character')}"
    else:
        return
    raise Failure("bad-position", f"{cause}. Count from 1, or name the `symbol` instead.")


def _declarations(
    symbols: Sequence[Symbol], wanted: list[str], above: Sequence[str] = (), local: bool = False
) -> Iterator[ResolvedPosition]:
    """A function's locals count only when the name says whose they are."""
    for symbol in symbols:
        chain = [*above, *words(symbol.name)]
        rest = iter(chain[:-1])
        is_named = chain[-1:] == wanted[-1:] and all(word in rest for word in wanted[:-1])
        # An `impl` block bears its type's name without declaring it.
        if is_named and " " not in symbol.name.partition("(")[0] and (wanted[1:] or not local):
            yield ResolvedPosition(symbol.line, symbol.character, ".".join(chain))
        yield from _declarations(
            symbol.children, wanted, chain, local or symbol.kind in _HOLD_LOCALS
        )


async def _uses(request: FileRequest, name: str, params: Position) -> list[ResolvedPosition]:
    """The first use of each different thing that bears the name."""
    file, wanted = request.file, words(name)
    numbers = range(1, len(file.lines) + 1) if params.line is None else [params.line]
    last = wanted[-1] if wanted else name
    shift = name.rfind(last)
    literal = [ResolvedPosition(n, c + shift) for n in numbers for c in columns(file.line(n), name)]
    spots = literal or [
        ResolvedPosition(n, c) for n in numbers for c in columns(file.line(n), last)
    ]
    if params.character is not None:
        spots = sorted(spots, key=lambda at: abs(at.character - (params.character or 0)))[:1]
    if len(literal) == 1 or not request.session.server.offers(_DEFINITION):
        return literal[:1]
    meanings: dict[str, ResolvedPosition] = {}
    for at in spots[:_MAX_USES]:
        position = {"position": file.to_lsp(at.line, at.character)}
        for target in targets(await request.session.ask(_DEFINITION, position, file))[:1]:
            # `Cart.total` may stand for `cart.total()`, but only if that is a Cart.
            label = await _declared_as(request, target, wanted)
            if literal or label:
                meanings.setdefault(f"{target.uri} {label or target.range['start']}", at)
    return list(meanings.values()) or literal[:1]


async def _declared_as(request: FileRequest, target: Target, wanted: list[str]) -> str | None:
    """The full name of the declaration at `target`, if it is one that `wanted` names."""
    path = request.call.place.rules.from_uri(target.uri)
    if path is None or not request.session.server.offers("textDocument/documentSymbol"):
        return None
    for file in (await read_all(request.call, [path])).values():
        line, _ = position_of(file, target)
        declared = _declarations(await outline_of(request, file), wanted)
        return next((at.label for at in declared if at.line == line), None)
    return None


def _ambiguous(
    file: SourceFile, shown: str, name: str, spots: Sequence[ResolvedPosition]
) -> NoReturn:
    lines = [
        f"{shown}:{at.line}:{at.character}: "
        + (f"{at.label}: " if at.label else "")
        + excerpt(file.line(at.line))
        for at in spots[:_MAX_CANDIDATES]
    ]
    if len(spots) > len(lines):
        lines.append(f"… {len(spots) - len(lines)} more.")
    raise Failure(
        "bad-position",
        f"`{name}` has {len(spots)} meanings in {shown}. Add `line`, or use a fuller name:\n"
        + "\n".join(lines),
    )
