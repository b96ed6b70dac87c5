"""A file's symbols as a tree, whichever of the two shapes the server sends."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from lspgate.api import Call, SourceFile, Symbol
from lspgate_lsp.declarations.model import FUNCTIONS, Declarations, Declared
from lspgate_lsp.declarations.names import last_word, words
from lspgate_lsp.declarations.spans import whole_lines
from lspgate_lsp.declarations.tree import declarations_of
from lspgate_lsp.tools.locations import Target, position_of
from lspgate_lsp.tools.paging import excerpt
from lspgate_lsp.tools.requests import FileRequest, ask
from lspgate_servers.services import LspServices
from lspgate_servers.sessions.notifications import Raw

OUTLINE = "textDocument/documentSymbol"

_KINDS = (
    "file module namespace package class method property field constructor enum interface function "
    "variable constant string number boolean array object key null enummember struct event "
    "operator typeparameter"
)
"""LSP's `SymbolKind`, from 1. Importing lsprotocol for it would take a third of a second."""


def kind_name(kind: object) -> str:
    return next((name for at, name in enumerate(_KINDS.split(), 1) if at == kind), "symbol")


async def outline_of(request: FileRequest, file: SourceFile) -> list[Symbol]:
    shown = request.call.show(file.path)
    by_point = {point: d for d in (await declarations_of(file)).all for point in d.points}

    def convert(items: Sequence[Raw], above: Sequence[str] = ()) -> list[Symbol]:
        symbols = []
        for item in items:
            line, character = position_of(file, Target("", item["selectionRange"], item["name"]))
            declared = by_point.get((line, character))
            chain = declared.chain if declared else [*above, *(words(item["name"]) or ["_"])]
            kind, children = kind_name(item["kind"]), convert(item.get("children") or (), chain)
            # For some servers a variable ends with its name.
            end = _end(file, item)[0]
            end = max(end, declared.end[0]) if declared and not declared.points[1:] else end
            rest = file.line(line), end, ".".join(chain[:-1]) or None
            symbols.append(Symbol(item["name"], kind, shown, line, character, children, *rest))
        return sorted(symbols, key=lambda symbol: (symbol.line, symbol.character))

    return convert(await _items(request, file))


def symbol_of(call: Call, file: SourceFile, declared: Declared) -> Symbol:
    (line, character), (*owners, name) = declared.points[0], declared.chain
    rest = file.line(line), declared.end[0], ".".join(owners) or None
    return Symbol(name, declared.kind, call.show(file.path), line, character, (), *rest)


def heading(symbol: Symbol) -> str:
    """Its kind and name, and what follows the name on its line."""
    word, rest = last_word(symbol.name), (symbol.source_line or "")[symbol.character - 1 :]
    after = rest[len(word) :] if rest.startswith(word) and symbol.name.endswith(word) else ""
    return excerpt(f"{symbol.kind} {symbol.name}{after}".rstrip(" :{"), 140)


async def declared_in(request: FileRequest, file: SourceFile) -> Declarations:
    """By the syntax tree. Where there is no whole one, by the server."""
    tree = await declarations_of(file)
    if tree.is_whole or not request.session.server.offers(OUTLINE):
        return tree
    found = dict.fromkeys(_declared(file, tree, await _items(request, file)))
    return replace(tree, all=sorted(found, key=lambda each: each.start))


async def declared_by_any(
    services: LspServices, call: Call, file: SourceFile, beside: str | None = None
) -> Declarations:
    """The same, outside a session. For a library's file, the server of `beside` is asked."""
    if (tree := await declarations_of(file)).is_whole:
        return tree
    path = file.path if call.place.boundary(file.path) or not beside else beside
    return (await ask(services, call, path, OUTLINE, lambda r: declared_in(r, file))).value


def _declared(
    file: SourceFile, tree: Declarations, items: Sequence[Raw], parent: Declared | None = None
) -> Iterator[Declared]:
    for item in items:
        point = position_of(file, Target("", item["selectionRange"], item["name"]))
        start, end = file.from_lsp(item["range"]["start"]), _end(file, item)
        own = tree.at(point)
        is_bare = item["range"] == item["selectionRange"] and start[0] == end[0]
        if not own or not (is_bare or own.points[1:] or own.end[0] == end[0]):
            chain = (*(parent.chain if parent else ()), *(words(item["name"]) or ["_"]))
            is_minor = bool(parent and (parent.is_minor or parent.kind in FUNCTIONS))
            # Such as an `impl` block, which bears its type's name without declaring it.
            is_block = " " in item["name"].partition("(")[0]
            kind = "impl" if is_block else kind_name(item["kind"])
            span = whole_lines(file, start, end)
            own = Declared(chain, kind, (point,), *span, is_minor, item["name"] * is_block)
        yield own
        yield from _declared(file, tree, item.get("children") or (), own)


def _end(file: SourceFile, item: Raw) -> tuple[int, int]:
    line, character = file.from_lsp(item["range"]["end"])
    if character == 1 and line - 1 > item["range"]["start"]["line"]:
        return line - 1, len(file.line(line - 1)) + 1
    return line, character


async def _items(request: FileRequest, file: SourceFile) -> Sequence[Raw]:
    reply: Sequence[Raw] = await request.session.ask(OUTLINE, {}, file) or []
    return _nest(reply) if reply and "location" in reply[0] else reply


def _nest(flat: Sequence[Raw]) -> list[Raw]:
    """Each symbol goes under the latest one that its `containerName` names."""
    top: list[Raw] = []
    latest: dict[str, Raw] = {}
    for item in sorted(flat, key=lambda item: item["location"]["range"]["start"]["line"]):
        span = item["location"]["range"]
        node = {**item, "range": span, "selectionRange": span, "children": []}
        parent = latest.get(item.get("containerName") or "")
        (parent["children"] if parent else top).append(node)
        latest[item["name"]] = node
    return top
