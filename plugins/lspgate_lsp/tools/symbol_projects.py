"""Which projects a search for symbols has to ask."""

from collections.abc import Sequence

from lspgate.api import Call, SourceFile
from lspgate_lsp.declarations.model import Declared
from lspgate_lsp.declarations.tree import declarations_of
from lspgate_lsp.tools.search.scope import place
from lspgate_projects.reading import read_all
from lspgate_servers.catalog.choice import Selection
from lspgate_servers.services import LspServices
from lspgate_servers.text_search import family_of_file


async def projects_for(
    services: LspServices, call: Call, part: str, notes: list[str]
) -> list[tuple[str, Selection]]:
    """A file of each project that may declare a name with this part, and its servers.

    Where none does, the main ones, since servers also match loosely and know libraries.
    """
    groups: dict[object, list[str]] = {}
    paths = await services.texts.holding(call, part, whole=False) if part.isprintable() else []
    for each in await place(services, call, paths):
        key = each.launches[0].key if each.launches else await family_of_file(call, each.path)
        groups.setdefault(key, []).append(each.path)
    projects = []
    for own in sorted(groups.values(), key=len, reverse=True):
        if sample := await _declaring(call, own, part):
            projects.append((sample, await services.selector.select(call, sample)))
    if projects and all(selection.launches for _, selection in projects):
        return projects
    main = await services.main_selections(call)
    families = {await family_of_file(call, sample) for sample, _ in main}
    # A stray script that holds the word does not make the answer unknown.
    stray = [
        p
        for p in projects
        if not p[1].launches and await family_of_file(call, p[0]) not in families
    ]
    notes += [
        f"Not searched: {call.show(path)}. {own.missing[0][1].message}" for path, own in stray
    ]
    return [project for project in projects if project not in stray] or main


async def declared_like(file: SourceFile, part: str) -> list[Declared]:
    return [
        each
        for each in (await declarations_of(file)).all
        if part.lower() in each.chain[-1].lower() and each.kind != "impl"
    ]


async def _declaring(call: Call, paths: Sequence[str], part: str) -> str | None:
    for path in paths:
        for file in (await read_all(call, [path])).values():
            if not (await declarations_of(file)).is_whole or await declared_like(file, part):
                return path
    return None
