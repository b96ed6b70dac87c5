"""The places where a name stands that a search did not find.

Most belong to something else. Of a member of an untyped value, of code for another system and of a
name that is looked up by a string, no server can tell.
"""

import re
from collections.abc import Iterator, Sequence
from functools import partial

from lspgate.api import Call, Failure, Location, SourceFile
from lspgate.api.grammars import grammar_of
from lspgate.api.results import some_of
from lspgate.api.syntax import context_at, nodes_at, parse
from lspgate.api.together import all_of
from lspgate_lsp.tools.requests import FileRequest, ask
from lspgate_lsp.tools.search import python_names, rust_names
from lspgate_lsp.tools.search.scope import mentions_in
from lspgate_lsp.tools.search.syntax import is_declaration
from lspgate_lsp.tools.search.uses import REFERENCES, Search, definitions, spot
from lspgate_servers.services import LspServices

_MAX_ASKED = {True: 3000, False: 300}


async def explain(
    services: LspServices, call: Call, searches: Sequence[Search], *, is_strict: bool
) -> tuple[list[Location], list[Location]]:
    """For searches of one name: the further uses, and the mentions that may be uses.

    Only if it `is_strict` do those count that are too many to ask about.
    """
    first, uses, unclear, limit = searches[0], [], [], _MAX_ASKED[is_strict]
    known = {key for search in searches for key in search.found}
    declarations = {key for search in searches for key in search.declarations}
    home, declared = await first.heading(), first.anchors[0].declared
    is_function = re.search(rf"\b(def|class)\s+{re.escape(first.word)}\b", home)
    is_associated = await rust_names.is_associated(call, declared)

    async def question(places: Sequence[Location], request: FileRequest) -> list[list[Location]]:
        return await all_of([definitions(request, request.file, at) for at in places])

    files = {file.path: file for search in searches for file in await search.files()}
    for file in files.values():
        mentions = await mentions_in(call, file, first.word)
        code, exported = [], []
        is_bound = any(spot(at) in known and _is_bare(at) for at in mentions)
        for at, context in _contexts(file, [at for at in mentions if spot(at) not in known]):
            after = (at.source_line or "")[at.character - 1 + len(first.word) :]
            if context == "export":
                exported.append(at)
            # A class shows its name in its `repr`, and in messages.
            elif context == "expected":
                unclear += [at] if is_strict and is_function and is_function[1] == "class" else []
            # pytest hands a fixture to each parameter of its name.
            elif context == "lookup" or (context == "code" and re.search(r"@[\w.]*fixture", home)):
                unclear.append(at)
            elif context == "code" and not (is_function and re.match("=[^=]", after)):
                if not await is_declaration(file, at):
                    code.append(at)
                elif file.path.endswith(".rs") and at.container == declared.container:
                    code.append(at)  # Under another `cfg` it serves the same callers.
                elif not at.container and any(key[:2] == spot(at)[:2] for key in known):
                    unclear.append(at)  # `total = cached(cart.total)` passes it on under its name.
        # `__all__` lists whatever its module binds to the name.
        if is_bound and not declared.container:
            uses += exported
        elif "import *" in file.text:
            unclear += exported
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
            is_other = found or (is_associated and rust_names.is_value(file, at, first.word))
            unclear += [] if is_other else [at]
    return uses, unclear


def doubt(word: str, unclear: Sequence[Location]) -> str:
    places = some_of([*dict.fromkeys(f"{at.file}:{at.line}" for at in unclear)], 5)
    return f"`{word}` also stands where no server can tell what it means: {places}."


def _contexts(file: SourceFile, places: Sequence[Location]) -> Iterator[tuple[Location, str]]:
    """Each is code, a comment or a string. In Python also `export`, `lookup` or `expected`."""
    grammar = grammar_of(file.path)
    root = parse("\n".join(file.lines), grammar) if grammar and places else None
    for at in places:
        if root is None:
            yield at, "string" if _is_bare(at) else "code"
            continue
        offset = file.offset(at.line, at.character)
        context = context_at(root, offset)
        is_quoted = context == "string" and grammar == "python"
        yield at, python_names.meaning_of_string(nodes_at(root, offset)) if is_quoted else context


def _is_bare(at: Location) -> bool:
    return not (at.source_line or "")[: at.character - 1].endswith(".")
