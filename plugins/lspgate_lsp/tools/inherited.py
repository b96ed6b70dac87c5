"""Finding the member that a class has from its bases."""

from functools import partial

from lspgate.api import Call, SourceFile
from lspgate_lsp.declarations.model import Declared
from lspgate_lsp.declarations.names import symbols_among
from lspgate_lsp.declarations.tree import declarations_of
from lspgate_lsp.tools.candidates import Candidate, declared_as
from lspgate_lsp.tools.libraries import read_pointed, source_of
from lspgate_lsp.tools.locations import position_of, targets
from lspgate_lsp.tools.positions import DEFINITION
from lspgate_lsp.tools.requests import FileRequest, ask
from lspgate_servers.services import LspServices

_Class = tuple[SourceFile, Declared]
_MAX_CLASSES = 64


async def inherited(
    services: LspServices, call: Call, file: SourceFile, owner: Declared, word: str
) -> list[Candidate]:
    """The bases' members of that name, but for those that another of the bases overrides."""
    if not owner.bases:
        return []
    question = partial(_ancestry, (file, owner))
    parents = (await ask(services, call, file.path, DEFINITION, question)).value
    found: dict[_Class, list[Candidate]] = {}
    for home, base in parents:
        source = await read_pointed(call, source_of(home.path))
        chain = (*base.chain, word)
        if own := (source and await _members(source, chain)) or await _members(home, chain):
            found[home, base] = own
    overridden = [parent for each in found for parent in parents[each]]
    for each in overridden:
        overridden += [parent for parent in parents.get(each, ()) if parent not in overridden]
    return [member for each in found if each not in overridden for member in found[each]]


async def _members(file: SourceFile, chain: tuple[str, ...]) -> list[Candidate]:
    among = await declarations_of(file)
    own = symbols_among([each for each in among.all if each.chain == chain])
    return [declared_as(file, each, among, of_symbol=True) for each in own]


async def _ancestry(start: _Class, request: FileRequest) -> dict[_Class, list[_Class]]:
    """The direct bases of a class, and of each of its ancestors."""
    call, queue = request.call, [start]
    parents: dict[_Class, list[_Class]] = {}
    for file, declared in queue:
        own = parents[file, declared] = []
        for point in declared.bases:
            reply = await request.session.ask(DEFINITION, {"position": file.to_lsp(*point)}, file)
            for target in targets(reply):
                home = await read_pointed(call, call.place.rules.from_uri(target.uri))
                base = home and (await declarations_of(home)).at(position_of(home, target))
                if home and base:
                    own.append((home, base))
        queue += [each for each in own if each not in queue][: _MAX_CLASSES - len(queue)]
    return parents
