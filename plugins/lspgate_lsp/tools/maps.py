"""`LspDocumentSymbol`: a file's outline, or a short map of a folder."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

from lspgate.api import Call, Failure, Result, SourceFile, Symbol, counted
from lspgate_lsp.declarations.model import FUNCTIONS, Declared
from lspgate_lsp.tools.outline import OUTLINE, declared_by_any, heading, outline_of, symbol_of
from lspgate_lsp.tools.paging import finish, page, page_by_size
from lspgate_lsp.tools.requests import ask
from lspgate_lsp.tools.schemas import Outline
from lspgate_projects.reading import read_all
from lspgate_servers.catalog.records import catalog_of
from lspgate_servers.services import LspServices

_PER_LEVEL = 50
_OUTLINE_LINES = 400
_VALUES = ("variable", "constant", "property")
_MAP_ENTRIES = 120
_MAP_CHARACTERS = 8000
_NAMES_PER_LEVEL = 10


async def outline(services: LspServices, call: Call, params: Outline) -> Result:
    path = params.file_path
    if (await call.place.kinds([path]))[0] == "folder":
        return await _map(services, call, path, params.depth or 1, params.offset)
    answer = await ask(services, call, path, OUTLINE, lambda each: outline_of(each, each.file))
    symbols = _pruned(answer.value, params.depth) if params.depth else answer.value
    # Whole symbols, as many as fit.
    blocks = [_block(symbol) for symbol in symbols[params.offset : params.offset + _PER_LEVEL]]
    while len(blocks) > 1 and sum(map(len, blocks)) > _OUTLINE_LINES:
        blocks.pop()
    rendered = iter(blocks)
    lines = page(symbols, params.offset, len(blocks), lambda _: "\n".join(next(rendered)))
    nothing = [f"{answer.server_id} found no symbol in {call.show(path)}."]
    return replace(finish(lines or nothing, answer.notes), symbols=symbols)


def _pruned(symbols: Sequence[Symbol], depth: int) -> list[Symbol]:
    return [replace(s, children=_pruned(s.children, depth - 1)) for s in symbols] if depth else []


def _block(symbol: Symbol, indent: str = "") -> list[str]:
    end = f" [to {symbol.end_line}]" if symbol.end_line != symbol.line else ""
    lines = [f"{indent}{symbol.line}:{symbol.character} {heading(symbol)}{end}"]
    children: Sequence[Symbol] = symbol.children
    if symbol.kind in FUNCTIONS:
        children = [child for child in children if child.kind not in _VALUES]
    for child in children[:_PER_LEVEL]:
        if len(lines) >= _OUTLINE_LINES:
            break
        lines += _block(child, indent + "  ")
        children = children[1:]
    if children:
        lines.append(f"{indent}  … {counted(len(children), 'more member')}; --json lists all.")
    return lines


async def _map(services: LspServices, call: Call, folder: str, depth: int, offset: int) -> Result:
    """One line for each file. Where those are too many, one for each of the deeper folders."""
    catalog, rules = catalog_of(call.config), call.place.rules
    listed = await services.listings.files(call, folder)
    paths = {rules.relative(p, folder): p for p in listed if catalog.is_code(rules.name(p))}
    if not paths:
        nothing = f"{call.show(folder)} holds no source file. Name another folder."
        raise Failure("not-a-known-language", nothing)
    entries = _entries(sorted(paths))
    files = await read_all(call, [paths[entry] for entry in entries if entry in paths])
    lines, symbols, gaps = [], [], {}
    for entry, count in entries.items():
        if (file := files.get(paths.get(entry, ""))) is None:
            lines.append(f"{entry} ({'unreadable' if entry in paths else counted(count, 'file')})")
            continue
        try:
            declared = (await declared_by_any(services, call, file)).all
        except Failure as failure:
            if failure.reason in ("unavailable", "not-authorized", "bad-config"):
                raise
            declared, gaps[failure.message] = [], entry
        declared = [d for d in declared if len(d.chain) <= depth + 1 and not d.is_minor]
        symbols += _symbols(call, file, declared, depth)
        names = _names([each for each in declared if each.kind != "impl"], 0, depth)
        lines.append(f"{entry} ({len(file.lines) - (not file.lines[-1])}): {names}".rstrip(": "))
    heading = f"{counted(len(paths), 'source file')} in {call.show(folder)}, as path (lines): names"
    notes = [f"No names for files such as {entry}: {cause}" for cause, entry in gaps.items()]
    shown = [heading, *page_by_size(lines, offset, _MAP_CHARACTERS)]
    return replace(finish(shown, notes[:3]), symbols=symbols)


def _entries(paths: Sequence[str]) -> dict[str, int]:
    """Files and folders, each with its count of files. Folders are opened while there is room."""

    def below(folder: str, own: Sequence[str]) -> dict[str, list[str]]:
        groups: dict[str, list[str]] = {}
        for path in own:
            name, slash, _ = path[len(folder) :].partition("/")
            groups.setdefault(folder + name + slash, []).append(path)
        return groups

    entries = below("", paths)
    queue = sorted(entries, key=lambda entry: "test" in entry)
    for entry in queue:
        inner = below(entry, entries[entry]) if entry.endswith("/") else {}
        if inner and (len(inner) == 1 or len(entries) + len(inner) <= _MAP_ENTRIES):
            del entries[entry]
            entries |= inner
            queue += inner
    return {entry: len(entries[entry]) for entry in sorted(entries)}


def _names(declared: Sequence[Declared], level: int, depth: int) -> str:
    """Where there are too many, private names and values are the first to go."""
    groups: dict[str, list[Declared]] = {}
    for each in declared:
        if each.chain[level:]:
            groups.setdefault(each.chain[level], []).append(each)
    sizes = Counter({name: own[-1].end[0] - own[0].start[0] for name, own in groups.items()})
    ranked = sorted(groups, key=lambda n: (n[0] in "_#", groups[n][0].kind in _VALUES, -sizes[n]))
    kept, names = set(ranked[: _NAMES_PER_LEVEL * depth]), []
    for name in filter(kept.__contains__, groups):
        members = _names(groups[name], level + 1, depth) if level + 1 < depth else ""
        names.append(f"{name}{{{members}}}" if members else name)
    return " ".join(names) + (f" +{len(groups) - len(kept)}" if ranked[len(kept) :] else "")


def _symbols(
    call: Call, file: SourceFile, declared: Sequence[Declared], depth: int
) -> list[Symbol]:
    top: list[Symbol] = []
    members: dict[tuple[str, ...], list[Symbol]] = {}
    for each in declared:
        if len(each.chain) <= depth and each.kind != "impl":
            members[each.chain] = children = list[Symbol]()
            symbol = replace(symbol_of(call, file, each), children=children)
            members.get(each.chain[:-1], top).append(symbol)
    return top
