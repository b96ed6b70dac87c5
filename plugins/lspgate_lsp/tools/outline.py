"""A file's symbols as a tree, whichever of the two shapes the server sends."""

from collections.abc import Sequence

from lspgate.api import SourceFile, Symbol
from lspgate_lsp.servers.notifications import Raw
from lspgate_lsp.tools.locations import Target, position_of
from lspgate_lsp.tools.requests import FileRequest


def kind_name(kind: object) -> str:
    from lsprotocol.types import SymbolKind

    known = (member.name.lower() for member in SymbolKind if member.value == kind)
    return next(known, "symbol")


async def outline_of(request: FileRequest, file: SourceFile) -> list[Symbol]:
    reply = await request.session.ask("textDocument/documentSymbol", {}, file) or []
    shown = request.call.show(file.path)

    def convert(items: Sequence[Raw]) -> list[Symbol]:
        symbols = []
        for item in items:
            target = Target("", item["selectionRange"], item["name"])
            line, character = position_of(file, target)
            kind, children = kind_name(item["kind"]), convert(item.get("children") or ())
            symbols.append(
                Symbol(item["name"], kind, shown, line, character, children, file.line(line))
            )
        return sorted(symbols, key=lambda symbol: (symbol.line, symbol.character))

    return convert(_nest(reply) if reply and "location" in reply[0] else reply)


def _nest(flat: Sequence[Raw]) -> list[Raw]:
    """Each symbol goes under the latest one that its `containerName` names."""
    top: list[Raw] = []
    latest: dict[str, Raw] = {}
    for item in sorted(flat, key=lambda item: item["location"]["range"]["start"]["line"]):
        node = {**item, "selectionRange": item["location"]["range"], "children": []}
        parent = latest.get(item.get("containerName") or "")
        (parent["children"] if parent else top).append(node)
        latest[item["name"]] = node
    return top
