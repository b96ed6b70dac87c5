"""`LspDocumentSymbol` and `LspWorkspaceSymbol`."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import compress

from lspgate.api import Call, Failure, Result, Symbol, counted
from lspgate_lsp.catalog.choice import Selection
from lspgate_lsp.servers.notifications import Raw
from lspgate_lsp.servers.session import ServerSession
from lspgate_lsp.services import LspServices
from lspgate_lsp.together import all_of
from lspgate_lsp.tools.locations import last_word, locate, targets, words
from lspgate_lsp.tools.outline import kind_name, outline_of
from lspgate_lsp.tools.paging import excerpt, finish, page
from lspgate_lsp.tools.requests import ask
from lspgate_lsp.tools.schemas import OneFile, Query
from lspgate_lsp.tools.search_scope import read_all, widen
from lspgate_lsp.tools.unindexed import are_current, introduce

_PER_LEVEL = 50
_OUTLINE_LINES = 400
_PAGE = 30
_SEARCH = "workspace/symbol"
_BODIES = ("function", "method", "constructor")
_LOCALS = ("variable", "constant", "property")


async def outline(services: LspServices, call: Call, params: OneFile) -> Result:
    method = "textDocument/documentSymbol"
    answer = await ask(services, call, params.file_path, method, lambda i: outline_of(i, i.file))
    symbols = answer.value
    # Whole symbols, as many as fit.
    blocks = [_block(symbol) for symbol in symbols[params.offset : params.offset + _PER_LEVEL]]
    while len(blocks) > 1 and sum(map(len, blocks)) > _OUTLINE_LINES:
        blocks.pop()
    rendered = iter(blocks)
    lines = page(symbols, params.offset, len(blocks), lambda _: "\n".join(next(rendered)))
    nothing = [f"{answer.server_id} found no symbol in {call.show(params.file_path)}."]
    return replace(finish(lines or nothing, answer.notes), symbols=symbols)


async def search(services: LspServices, call: Call, params: Query) -> Result:
    projects = await services.main_selections(call)
    limit = call.config.limits.max_servers
    notes = list(call.config.notes)
    outcomes = await all_of(
        [_search_one(services, call, *project, params.query, notes) for project in projects[:limit]]
    )
    failures = [failure for _, failure in outcomes if failure]
    if len(projects) > limit:
        crowd = f"Only {limit} of {len(projects)} projects were searched. Narrow --workspace."
        failures.append(Failure("incomplete", crowd))
    items = [item for found, _ in outcomes for item in found]
    if not projects:
        nothing = "The workspace has no file in a language with a server. See `lspgate doctor`."
        raise Failure("not-a-known-language", nothing)
    if not items and len(failures) == len(projects):
        raise failures[0]
    found = [target for item in items for target in targets(item["location"], item["name"])]
    symbols = {
        (at.file, at.line, at.character): Symbol(
            item["name"],
            kind_name(item["kind"]),
            at.file,
            at.line,
            at.character,
            (),
            at.source_line,
        )
        for item, at in zip(items, await locate(call, found), strict=True)
    }
    ranked = sorted(symbols.values(), key=lambda symbol: _rank(call, symbol, params.query))
    lines = page(ranked, params.offset, _PAGE, _describe) or [f"No symbol like `{params.query}`."]
    gap = " ".join(dict.fromkeys(failure.message for failure in failures)) or None
    return replace(finish(lines, notes, gap), symbols=ranked)


async def _search_one(
    services: LspServices,
    call: Call,
    sample: str,
    selection: Selection,
    query: str,
    notes: list[str],
) -> tuple[list[Raw], Failure | None]:
    # Servers match single names, so `Cart.total` asks for `total` and filters by container.
    *owners, name = words(query) if "." in query.strip(".") else [query]

    async def work(session: ServerSession) -> tuple[list[Raw], Failure | None]:
        if not session.server.offers(_SEARCH):
            message = f"{session.server.id} cannot search symbols. Search the text of its files."
            raise Failure("unsupported-language", message)
        for file in (await read_all(call, [sample])).values():
            session.include(file)  # Many servers load a project only with its first open file.
        more, gap = await widen(services, call, session, name)
        notes.extend(more)
        gap = await introduce(services, call, session, name, whole=False) or gap
        items = await session.ask(_SEARCH, {"query": name}) or []
        spots = [target for item in items for target in targets(item["location"], item["name"])]
        items = list(compress(items, await are_current(call, session, spots)))
        held = [i for i in items if {*owners} <= {*words(f"{i.get('containerName')} {i['name']}")}]
        return held or items, Failure("incomplete", gap) if gap else None

    try:
        for launch in selection.launches:
            if launch.record.tier != "diagnostics-only":
                return await services.pool.run(call, launch, work)
    except Failure as failure:
        return [], failure
    return [], next((failure for _, failure in selection.missing), None)


def _rank(call: Call, symbol: Symbol, query: str) -> tuple[object, ...]:
    """Exact names first, then prefixes, then the rest; the workspace's before libraries'."""
    name, wanted = last_word(symbol.name), last_word(query)
    folded, part = name.lower(), wanted.lower()
    misses = (name != wanted, folded != part, not folded.startswith(part), part not in folded)
    return call.place.rules.is_absolute(symbol.file), misses, len(name), symbol.file, symbol.line


def _describe(symbol: Symbol) -> str:
    place = f"{symbol.file}:{symbol.line}:{symbol.character}"
    return f"{place}: {symbol.kind} {symbol.name} | {excerpt(symbol.source_line)}".removesuffix(
        " | "
    )


def _block(symbol: Symbol, indent: str = "") -> list[str]:
    name, line = excerpt(symbol.name, 80), excerpt(symbol.source_line, 120)
    lines = [f"{indent}{symbol.line}:{symbol.character} {symbol.kind} {name} | {line}"]
    children: Sequence[Symbol] = symbol.children
    if symbol.kind in _BODIES:
        children = [child for child in children if child.kind not in _LOCALS]
    for child in children[:_PER_LEVEL]:
        if len(lines) >= _OUTLINE_LINES:
            break
        lines += _block(child, indent + "  ")
        children = children[1:]
    if children:
        lines.append(f"{indent}  … {counted(len(children), 'more member')}; --json lists all.")
    return lines
