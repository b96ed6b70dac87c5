"""The places where a name stands that a search did not find.

Most belong to something else. Of a member of an untyped value, of code for another system and of a
name that is looked up by a string, no server can tell.
"""

import re
from collections.abc import Iterator, Sequence
from functools import partial

from lspgate.api import Call, Failure, Location, SourceFile
from lspgate.api.grammars import BY_EXTENSION
from lspgate.api.syntax import context_at, parse
from lspgate_lsp.services import LspServices
from lspgate_lsp.together import all_of
from lspgate_lsp.tools.requests import FileRequest, ask
from lspgate_lsp.tools.search.scope import mentions_in, some_of
from lspgate_lsp.tools.search.syntax import is_declaration
from lspgate_lsp.tools.search.uses import REFERENCES, Search, definitions, spot

_MAX_ASKED = {True: 3000, False: 300}
_BY_STRING = re.compile(r"attr|patch|mock|fixture|__all__|__slots__")


async def explain(
    services: LspServices, call: Call, searches: Sequence[Search], *, is_strict: bool
) -> tuple[list[Location], list[Location]]:
    """For searches of one name: the further uses, and the mentions that may be uses.

    Only if it `is_strict` do those count that are too many to ask about.
    """
    first, uses, unclear, limit = searches[0], [], [], _MAX_ASKED[is_strict]
    known = {key for search in searches for key in search.found}
    declarations = {key for search in searches for key in search.declarations}
    home = await first.heading()
    is_function = re.search(rf"\b(def|class)\s+{re.escape(first.word)}\b", home)

    async def question(places: Sequence[Location], request: FileRequest) -> list[list[Location]]:
        return await all_of([definitions(request, request.file, at) for at in places])

    files = {file.path: file for search in searches for file in await search.files()}
    for file in files.values():
        rest = [at for at in await mentions_in(call, file, first.word) if spot(at) not in known]
        code = []
        for at, context in _contexts(file, rest):
            after = (at.source_line or "")[at.character - 1 + len(first.word) :]
            is_keyword = is_function and re.match("=[^=]", after)
            # pytest hands a fixture to each parameter of its name.
            if (context == "string" and _looks_up(at, first.word)) or (
                context == "code" and re.search(r"@[\w.]*fixture", home)
            ):
                unclear.append(at)
            elif context == "code" and not is_keyword and not await is_declaration(file, at):
                code.append(at)
        limit -= len(code)
        if limit < 0 and not is_strict:
            break
        meanings: list[list[Location]] = [[] for _ in code]
        if code and limit >= 0:
            try:
                asking = partial(question, code)
                meanings = (await ask(services, call, file.path, REFERENCES, asking)).value
            except Failure as failure:
                if failure.reason in ("not-authorized", "bad-config"):
                    raise
        for at, found in zip(code, meanings, strict=True):
            uses += [at] if declarations.intersection(map(spot, found)) else []
            unclear += [] if found else [at]
    return uses, unclear


def doubt(word: str, unclear: Sequence[Location]) -> str:
    places = some_of([*dict.fromkeys(f"{at.file}:{at.line}" for at in unclear)])
    return f"`{word}` also stands where no server can tell what it means: {places}."


def _contexts(file: SourceFile, places: Sequence[Location]) -> Iterator[tuple[Location, str]]:
    grammar = BY_EXTENSION.get(file.path.rpartition(".")[2])
    root = parse("\n".join(file.lines), grammar) if grammar and places else None
    for at in places:
        if root:
            offset = sum(len(line) + 1 for line in file.lines[: at.line - 1]) + at.character - 1
            yield at, context_at(root, offset)
        elif file.line(at.line)[: at.character - 1].endswith("."):
            yield at, "code"


def _looks_up(at: Location, word: str) -> bool:
    """Such as `"shop.cart.total"` or `getattr(cart, "total")`."""
    line = at.source_line or ""
    before, after = line[: at.character - 1], line[at.character - 1 + len(word) :]
    if not at.file.endswith((".py", ".pyi")) or not re.match(r"""[\w.]*["']""", after):
        return False
    path = re.search(r"""["']((?:\w+[.:])*)$""", before)
    return bool(path and (path[1] or _BY_STRING.search(line)))
