"""A declaration's copies in build output.

The packages of a TypeScript monorepo often import each other's `dist/*.d.ts`. To a server, what
those declare has nothing to do with the source that they were built from.
"""

from collections.abc import Sequence

from lspgate.api import Call, Location
from lspgate_lsp.declarations.tree import declarations_of
from lspgate_lsp.tools.locations import word_at
from lspgate_lsp.tools.search.scope import Candidate, place
from lspgate_projects.reading import read_all
from lspgate_servers.services import LspServices
from lspgate_servers.text_search import matching

_ENDINGS = (".d.ts", ".d.mts", ".d.cts")
_MAX_FILES = 16


def is_built(file: str) -> bool:
    return file.endswith(_ENDINGS)


async def counterparts(
    services: LspServices, call: Call, declared: Location, users: Sequence[Candidate]
) -> list[Location]:
    """A copy's source, or the copies through which one of `users` could mean a source."""
    path, rules = call.locate(declared.file), call.place.rules
    may_matter = is_built(path) or any(each.launches[0].record.project_files for each in users)
    everything = (await call.journal()).files
    if not may_matter or path not in everything:
        return []
    homes = [each.membership.nearest for each in await place(services, call, [path])]
    folder = next((home.folder for home in homes if home), call.place.root)
    sources = await services.texts.holding(call, word_at(declared), "typescript")
    if path in sources:
        copies = {each for each in everything if is_built(each)}.difference(sources)
    else:
        copies = set(sources)
    copies = {each for each in copies if rules.contains(folder, each)}
    name = declared.container, word_at(declared)
    having = sorted(await matching(call, sorted(copies), name[1]))
    stem = rules.name(path).partition(".")[0]
    having = [each for each in having if rules.name(each).partition(".")[0] == stem] or having
    return [
        Location(call.show(file.path), *point, file.line(point[0]))
        for file in (await read_all(call, having[:_MAX_FILES])).values()
        for each in (await declarations_of(file)).all
        if (".".join(each.chain[:-1]) or None, each.chain[-1]) == name
        for point in each.points[:1]
    ]
