"""Finding the position that a caller means in a file: by name, or by line and column."""

from collections.abc import Sequence
from dataclasses import dataclass

from lspgate.api import Failure, Location, SourceFile, counted
from lspgate_lsp.declarations.model import Declared
from lspgate_lsp.declarations.names import matches, meant_in_file, symbols_among, words
from lspgate_lsp.tools.candidates import Candidate, ambiguous, declared_as
from lspgate_lsp.tools.libraries import read_pointed
from lspgate_lsp.tools.locations import Target, columns, position_of, targets, word_at
from lspgate_lsp.tools.outline import declared_in
from lspgate_lsp.tools.requests import FileRequest
from lspgate_lsp.tools.schemas import Position

DEFINITION = "textDocument/definition"
_MAX_USES = 40


@dataclass(frozen=True)
class ResolvedPosition:
    line: int
    character: int

    def word(self, file: SourceFile) -> str:
        return word_at(Location(file.path, self.line, self.character, file.line(self.line)))


@dataclass(frozen=True)
class Meaning:
    """A use of a name, and what the server says that it refers to."""

    at: ResolvedPosition
    target: Target
    file: SourceFile | None
    declared: Declared | None

    @property
    def key(self) -> object:
        own = self.declared
        return self.target.uri, (own.chain, own.block) if own else str(self.target.range["start"])


async def resolve(request: FileRequest, params: Position) -> ResolvedPosition:
    call, file, shown = request.call, request.file, request.call.show(request.file.path)
    check_bounds(file, shown, params)
    if not params.symbol:
        assert params.line is not None and params.character is not None
        return ResolvedPosition(params.line, params.character)
    name, declarations = params.symbol.strip(), await declared_in(request, file)
    declared = symbols_among(meant_in_file(name, file.path, declarations, params.line))
    if declared[1:] and params.line is None:
        raise ambiguous(call, name, [declared_as(file, each, declarations) for each in declared])
    if declared:
        points = [point for each in declared for point in each.points]
        return ResolvedPosition(*next((p for p in points if p[0] == params.line), points[0]))
    spots = await _uses(request, name, params)
    if len(spots) == 1:
        return spots[0]
    if spots:
        raise ambiguous(call, name, [Candidate(file, name, at.line, True) for at in spots])
    where = shown if params.line is None else f"line {params.line} of {shown}"
    raise Failure(
        "bad-position",
        f"There is no `{name}` in {where}. LspDocumentSymbol (`outline`) lists the file's names, "
        "and without a file all are searched.",
    )


def check_bounds(file: SourceFile, shown: str, params: Position) -> None:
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


async def meanings(request: FileRequest, name: str, line: int | None = None) -> list[Meaning]:
    """The first use in the file of each different thing that bears the name."""
    literal, loose = _spots(request.file, name, line)
    return await _meanings(request, name, literal or loose, bool(literal))


def _spots(
    file: SourceFile, name: str, line: int | None
) -> tuple[list[ResolvedPosition], list[ResolvedPosition]]:
    """Where the name's last word stands: within the name as written, and anywhere."""
    last = [name, *words(name)][-1]
    numbers = [line] if line else [n for n, text in enumerate(file.lines, 1) if last in text]
    shift = name.rfind(last)
    return (
        [ResolvedPosition(n, c + shift) for n in numbers for c in columns(file.line(n), name)],
        [ResolvedPosition(n, c) for n in numbers for c in columns(file.line(n), last)],
    )


async def _uses(request: FileRequest, name: str, params: Position) -> list[ResolvedPosition]:
    literal, loose = _spots(request.file, name, params.line)
    spots = literal or loose
    if params.character is not None:
        spots = sorted(spots, key=lambda at: abs(at.character - (params.character or 0)))[:1]
    if len(literal) == 1 or not request.session.server.offers(DEFINITION):
        return literal[:1]
    found = await _meanings(request, name, spots, bool(literal))
    return [meaning.at for meaning in found] or literal[:1]


async def _meanings(
    request: FileRequest, name: str, spots: Sequence[ResolvedPosition], is_literal: bool
) -> list[Meaning]:
    call, file = request.call, request.file
    found: dict[object, Meaning] = {}
    for at in spots[:_MAX_USES]:
        position = {"position": file.to_lsp(at.line, at.character)}
        for target in targets(await request.session.ask(DEFINITION, position, file))[:1]:
            home, declared = await read_pointed(call, call.place.rules.from_uri(target.uri)), None
            if home:
                line = position_of(home, target)[0]
                named = matches(name, home.path, await declared_in(request, home))
                declared = next((d for _, d in named if line in dict(d.points)), None)
            # `Cart.total` may stand for `cart.total()`, but only if that is a Cart.
            if is_literal or declared:
                meaning = Meaning(at, target, home, declared)
                found.setdefault(meaning.key, meaning)
    return list(found.values())
