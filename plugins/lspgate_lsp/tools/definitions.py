"""`LspGoToDefinition`: from a name or a position to whole declarations."""

from collections.abc import Sequence
from dataclasses import replace

from lspgate.api import Call, Declaration, Failure, Location, Result, SourceFile, Symbol
from lspgate_lsp.declarations.model import Declarations, Declared
from lspgate_lsp.declarations.names import (
    last_word,
    meant_in_file,
    module_of,
    spelling,
    symbols_among,
)
from lspgate_lsp.declarations.tree import declarations_of
from lspgate_lsp.tools import navigation
from lspgate_lsp.tools.candidates import Candidate, ambiguous, declared_as
from lspgate_lsp.tools.libraries import read_pointed, source_of
from lspgate_lsp.tools.locations import describe
from lspgate_lsp.tools.lookup import anchored
from lspgate_lsp.tools.outline import declared_by_any
from lspgate_lsp.tools.paging import excerpt, noted, page, page_by_size
from lspgate_lsp.tools.positions import DEFINITION, ResolvedPosition, check_bounds, resolve
from lspgate_lsp.tools.requests import ask
from lspgate_lsp.tools.schemas import Definition, Position
from lspgate_servers.services import LspServices

_PAGE = 30
_BODY_CHARACTERS = 12_000
_LONGEST_LINE = 1000


async def definition(services: LspServices, call: Call, params: Definition) -> Result:
    """A name that is declared where it was found is its own definition, and needs no server."""
    is_direct = params.kind == "definition" and (params.body or not params.file_path)
    params, notes = await anchored(services, call, params)
    own = await _declared_here(services, call, params) if is_direct else []
    if symbols_among([each for _, each, _ in own])[1:]:
        raise ambiguous(call, params.symbol or "", [declared_as(*each) for each in own])
    if own:
        found = [_declaration(file, each) for file, each, _ in own]
        locations = [_location(call, file, each) for file, each, _ in own]
        result = Result(text="\n".join(page(locations, params.offset, _PAGE, describe)))
        result = replace(result, locations=locations)
    else:
        asked = params.model_copy(update={"offset": 0}) if params.body else params
        result = await navigation.find(services, call, asked)
        found = await _declarations_at(services, call, params, result) if params.body else []
    if params.body and found:
        result = _with_bodies(call, result, found, params.offset)
    elif params.body and result.locations:
        notes.append("Its file is outside the allowed roots, or cannot be read.")
    return replace(result, text="\n".join([result.text, *noted(notes)]))


async def declaration(
    services: LspServices, call: Call, symbol: str, path: str | None, line: int | None
) -> Declaration:
    """See `LanguageServers.declaration`."""
    if not symbol.strip():
        raise Failure("bad-request", "The symbol is empty. Give a name such as `Cart.total`.")
    asked = Definition.model_validate({"file_path": path, "symbol": symbol, "line": line})
    params, _ = await anchored(services, call, asked, inherits=False)
    if own := await _declared_here(services, call, params):
        if own[1:]:
            raise ambiguous(call, symbol, [declared_as(*each) for each in own])
        return _declaration(*own[0][:2])
    result = await navigation.find(services, call, params)
    found = await _declarations_at(services, call, params, result)
    word = last_word(params.symbol or "")
    if named := [each for each in found if last_word(each.name) == word]:
        if named[1:]:
            candidates = [Candidate(each.file, each.name, each.line, True) for each in named]
            raise ambiguous(call, symbol, candidates)
        return named[0]
    # An alias, or something of which no declaration can be read.
    assert params.file_path
    at = await ask(services, call, params.file_path, DEFINITION, lambda r: resolve(r, params))
    file = await call.read(params.file_path)
    return Declaration(file, word, "name", at.value.line, at.value.character, None)


async def _declared_here(
    services: LspServices, call: Call, params: Position
) -> list[tuple[SourceFile, Declared, Declarations]]:
    assert params.file_path
    if not params.symbol:
        return []
    file = await call.read(params.file_path)
    check_bounds(file, call.show(file.path), params)
    among = await declared_by_any(services, call, file)
    found = meant_in_file(params.symbol.strip(), file.path, among, params.line)
    return [(file, each, among) for each in found]


async def _declarations_at(
    services: LspServices, call: Call, params: Position, result: Result
) -> list[Declaration]:
    """At the locations that a server gave. A stub gives way to the source that it describes."""
    found: dict[object, Declaration] = {}
    for at in result.locations:
        if (file := await read_pointed(call, call.locate(at.file))) is None:
            continue
        among = await declared_by_any(services, call, file, params.file_path)
        point = at.line, at.character
        if declared := among.at(point):
            one = await _from_source(call, file, declared) or _declaration(file, declared)
        elif point == (1, 1):
            one = Declaration(file, module_of(file.path)[-1], "module", *point, None)
        else:
            one = Declaration(file, ResolvedPosition(*point).word(file), "name", *point, None)
        found.setdefault((one.file.path, one.span or point), one)
    whole = [each for each in found.values() if each.span] or list(found.values())
    return [each for each in whole if not source_of(each.file.path)] or whole


async def _from_source(call: Call, stub: SourceFile, declared: Declared) -> Declaration | None:
    file = await read_pointed(call, source_of(stub.path))
    for each in (await declarations_of(file)).all if file else ():
        if file and each.chain == declared.chain and not each.shared_with:
            whole = _declaration(file, each)
            # A compiler's output may only announce the name, or be minified.
            if each.kind == declared.kind and len(file.line(whole.line)) <= _LONGEST_LINE:
                return whole
    return None


def _declaration(file: SourceFile, declared: Declared) -> Declaration:
    span = declared.start, declared.end
    name, (line, character) = spelling(declared), declared.points[0]
    return Declaration(file, name, declared.kind, line, character, span, declared.shared_with)


def _location(call: Call, file: SourceFile, declared: Declared) -> Location:
    (line, character), container = declared.points[0], ".".join(declared.chain[:-1]) or None
    return Location(call.show(file.path), line, character, file.line(line), container)


def _with_bodies(call: Call, result: Result, found: Sequence[Declaration], offset: int) -> Result:
    lines, symbols = [], []
    for each in found:
        (first, _), (last, _) = each.span or ((each.line, 1), (each.line, 1))
        shown, heading = call.show(each.file.path), each.file.line(each.line)
        lines.append(f"{shown}:{first}-{last} {each.name}".rstrip())
        if each.kind == "module" and not each.span:
            lines[-1] = f"{shown} is a module. LspDocumentSymbol (`outline`) lists its names."
        for number, text in enumerate(each.lines or [heading] * (each.kind == "name"), first):
            is_long = len(text) > _LONGEST_LINE
            lines.append(f"{number}\t{excerpt(text, _LONGEST_LINE) if is_long else text}")
        symbols.append(
            Symbol(each.name, each.kind, shown, each.line, each.character, (), heading, last)
        )
    told = result.text.splitlines()
    notes = [line for line in told if line.startswith("note: ")]
    shown_lines = [*told[: result.failed], *page_by_size(lines, offset, _BODY_CHARACTERS), *notes]
    body = "\n\n".join("\n".join(each.lines) for each in found if each.span)
    return replace(result, text="\n".join(shown_lines), symbols=symbols, data={"body": body})
