"""`LspWorkspaceSymbol`."""

import re
from collections.abc import Sequence
from dataclasses import replace
from itertools import compress

from lspgate.api import Call, Failure, Result, Symbol
from lspgate.api.together import all_of
from lspgate_lsp.declarations.model import Declarations
from lspgate_lsp.declarations.names import last_word, module_of, words
from lspgate_lsp.declarations.tree import declarations_of
from lspgate_lsp.tools.locations import locate, targets
from lspgate_lsp.tools.outline import heading, kind_name, symbol_of
from lspgate_lsp.tools.paging import finish, page
from lspgate_lsp.tools.schemas import Query
from lspgate_lsp.tools.search.coverage import are_current, cover_word
from lspgate_lsp.tools.search.scope import Unsearched
from lspgate_lsp.tools.symbol_projects import declared_like, projects_for
from lspgate_projects.reading import read_all
from lspgate_servers.catalog.choice import Selection
from lspgate_servers.services import LspServices
from lspgate_servers.sessions.notifications import Raw
from lspgate_servers.sessions.session import ServerSession

_PAGE = 30
_SEARCH = "workspace/symbol"


async def search(services: LspServices, call: Call, params: Query) -> Result:
    # Servers match single names, so `Cart.total` asks for `total` and filters by container.
    name = last_word(params.query) if _is_qualified(params.query) else params.query
    limit, notes = call.config.limits.max_servers, list(call.config.notes)
    projects = await projects_for(services, call, name, notes)
    outcomes = await all_of(
        [_search_one(services, call, *project, name) for project in projects[:limit]]
    )
    failures = [failure for _, failure in outcomes if failure]
    if len(projects) > limit:
        crowd = f"Only {limit} of {len(projects)} projects were searched. Narrow --workspace."
        failures.append(Failure("incomplete", crowd))
    # Where projects overlap, the first to tell of a symbol counts.
    found = {(s.file, s.line, s.character): s for own, _ in reversed(outcomes) for s in own}
    if not projects:
        nothing = "The workspace has no file in a language with a server. See `lspgate doctor`."
        raise Failure("not-a-known-language", nothing)
    if not found and len(failures) == len(projects):
        raise failures[0]
    symbols = _held(list(found.values()), params.query)
    ranked = sorted(symbols, key=lambda symbol: _rank(call, symbol, params.query))
    lines = page(ranked, params.offset, _PAGE, _describe) or [f"No symbol like `{params.query}`."]
    gap = " ".join(dict.fromkeys(failure.message for failure in failures)) or None
    return replace(finish(lines, notes, gap), symbols=ranked)


async def _search_one(
    services: LspServices, call: Call, sample: str, selection: Selection, name: str
) -> tuple[list[Symbol], Failure | None]:
    async def work(session: ServerSession) -> tuple[list[Raw], list[str], str | None]:
        if not session.server.offers(_SEARCH):
            message = f"{session.server.id} cannot search symbols. Search the text of its files."
            raise Failure("unsupported-language", message)
        for file in (await read_all(call, [sample])).values():
            session.include(file)  # Many servers load a project only with its first open file.
        unsearched = Unsearched(call)
        left = await cover_word(services, call, session, sample, name, unsearched)
        items = await session.ask(_SEARCH, {"query": name}) or []
        spots = [target for item in items for target in targets(item["location"], item["name"])]
        items = list(compress(items, await are_current(call, session, spots)))
        return items, left, unsearched.gap

    try:
        for launch in selection.launches:
            if launch.record.navigates:
                items, left, gap = await services.pool.run(call, launch, work)
                found = [*await _unindexed(call, left, name), *await _symbols(call, items)]
                return found, Failure("incomplete", gap) if gap else None
    except Failure as failure:
        return [], failure
    return [], next((failure for _, failure in selection.missing), None)


async def _unindexed(call: Call, paths: Sequence[str], name: str) -> list[Symbol]:
    """From the files that the project's settings keep out of its server's index."""
    return [
        symbol_of(call, file, each)
        for file in (await read_all(call, paths)).values()
        for each in await declared_like(file, name)
        if not each.is_minor
    ]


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
    container = f" [in {symbol.container}]" if symbol.container else ""
    return f"{place}: {heading(symbol)}{container}"
