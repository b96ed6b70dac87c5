"""`LspWorkspaceSymbol`."""

import re
from collections.abc import Sequence
from dataclasses import replace
from itertools import compress

from lspgate.api import Call, Failure, Result, Symbol
from lspgate_lsp.catalog.choice import Selection
from lspgate_lsp.declarations.model import Declarations
from lspgate_lsp.declarations.names import module_of
from lspgate_lsp.declarations.tree import declarations_of
from lspgate_lsp.reading import read_all
from lspgate_lsp.servers.notifications import Raw
from lspgate_lsp.servers.session import ServerSession
from lspgate_lsp.services import LspServices
from lspgate_lsp.together import all_of
from lspgate_lsp.tools.locations import last_word, locate, targets, words
from lspgate_lsp.tools.outline import kind_name
from lspgate_lsp.tools.paging import excerpt, finish, page
from lspgate_lsp.tools.schemas import Query
from lspgate_lsp.tools.search.coverage import are_current, cover_word
from lspgate_lsp.tools.search.scope import Unsearched

_PAGE = 30
_SEARCH = "workspace/symbol"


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
    symbols = _held(await _symbols(call, items), params.query)
    ranked = sorted(symbols, key=lambda symbol: _rank(call, symbol, params.query))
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
    name = last_word(query) if _is_qualified(query) else query

    async def work(session: ServerSession) -> tuple[list[Raw], Failure | None]:
        if not session.server.offers(_SEARCH):
            message = f"{session.server.id} cannot search symbols. Search the text of its files."
            raise Failure("unsupported-language", message)
        for file in (await read_all(call, [sample])).values():
            session.include(file)  # Many servers load a project only with its first open file.
        unsearched = Unsearched(call)
        await cover_word(services, call, session, sample, name, unsearched)
        gap = unsearched.gap
        items = await session.ask(_SEARCH, {"query": name}) or []
        spots = [target for item in items for target in targets(item["location"], item["name"])]
        items = list(compress(items, await are_current(call, session, spots)))
        return items, Failure("incomplete", gap) if gap else None

    try:
        for launch in selection.launches:
            if launch.record.navigates:
                return await services.pool.run(call, launch, work)
    except Failure as failure:
        return [], failure
    return [], next((failure for _, failure in selection.missing), None)


async def _symbols(call: Call, items: Sequence[Raw]) -> list[Symbol]:
    found = [target for item in items for target in targets(item["location"], item["name"])]
    locations = await locate(call, found)
    files = await read_all(call, list({call.locate(at.file) for at in locations if at.source_line}))
    trees = {call.show(path): await declarations_of(file) for path, file in files.items()}
    symbols = {}
    for item, target, at in zip(items, found, locations, strict=True):
        tree = trees.get(at.file, Declarations())
        declared = tree.at((at.line, at.character))
        end = declared.end[0] if declared else max(target.range["end"]["line"] + 1, at.line)
        container = at.container if tree.all else item.get("containerName") or None
        name, kind, point = item["name"], kind_name(item["kind"]), (at.line, at.character)
        symbols[at.file, point] = Symbol(
            name, kind, at.file, *point, (), at.source_line, end, container
        )
    return list(symbols.values())


def _is_qualified(query: str) -> bool:
    return bool(re.search(r"[\w$)](\.|::)[\w$]", query))


def _held(symbols: Sequence[Symbol], query: str) -> Sequence[Symbol]:
    """For `Cart.total`: that one, or else the members of `Cart` that are like it, or else all."""
    if not _is_qualified(query):
        return symbols
    *owners, name = words(query) or [query]
    held = [
        each
        for each in symbols
        if {*owners} <= {*module_of(each.file), *words(each.container or ""), *words(each.name)}
    ]
    return [each for each in held if last_word(each.name) == name] or held or symbols


def _rank(call: Call, symbol: Symbol, query: str) -> tuple[object, ...]:
    """Exact names first, then prefixes, then the rest; the workspace's before libraries'."""
    name, wanted = last_word(symbol.name), last_word(query)
    folded, part = name.lower(), wanted.lower()
    misses = (name != wanted, folded != part, not folded.startswith(part), part not in folded)
    return call.place.rules.is_absolute(symbol.file), misses, len(name), symbol.file, symbol.line


def _describe(symbol: Symbol) -> str:
    place = f"{symbol.file}:{symbol.line}:{symbol.character}"
    line = f" | {excerpt(symbol.source_line)}" if symbol.source_line else ""
    container = f" [in {symbol.container}]" if symbol.container else ""
    return f"{place}: {symbol.kind} {symbol.name}{line}{container}"
