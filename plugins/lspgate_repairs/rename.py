"""A rename across the project, as the file's language server proposes it."""

import keyword
import re

from lspgate.api import Call, Failure, Location, SourceFile, servers_of
from lspgate_repairs.proposals import Proposal, from_lsp
from lspgate_repairs.staging import admit

_WORD = re.compile(r"[\w$]+")
_NAME = re.compile(r"(?!\d)[#@']?[\w$]+[?!']?")


async def propose_rename(
    call: Call, path: str, symbol: str, new_name: str, line: int | None
) -> Proposal:
    servers = servers_of(call)
    reserved = servers.language_of(call, path) == "python" and keyword.iskeyword(new_name)
    if reserved or not _NAME.fullmatch(new_name):
        raise Failure("bad-request", f"`{new_name}` is not a name. Give one plain identifier.")
    file, spot = await _declaration(call, path, symbol, line)
    params = {"position": file.to_lsp(spot.line, spot.character), "newName": new_name}
    reply = await servers.request(call, file.path, "textDocument/rename", params)
    change = from_lsp(call, reply)
    # A server that reads a file by itself may count its BOM as a column. In an open one it cannot.
    first_line = [p for p, edits in change.edits.items() if any(e.start[0] == 0 for e in edits)]
    marked = [each for each in first_line if (await call.read(await admit(call, each))).has_bom]
    if marked:
        reply = await servers.request(call, file.path, "textDocument/rename", params, None, marked)
        change = from_lsp(call, reply)
    if not change:
        raise Failure(
            "no-repair",
            f"The language server will not rename `{symbol}`. It may be built in or belong to a "
            "library. Name something that the project declares.",
        )
    return Proposal(f"Rename `{symbol}` to `{new_name}`", "rename", None, change)


def last_name(symbol: str) -> str:
    """`total` of `Cart.total`."""
    return ["", *_WORD.findall(symbol)][-1]


async def _declaration(
    call: Call, path: str, symbol: str, line: int | None
) -> tuple[SourceFile, Location]:
    """Where to ask. At a use, some servers would rename only that file's import of the name."""
    name = last_name(symbol)
    # The definition of an alias bears another name, and only the alias is to be renamed.
    for action in ("LspGoToDefinition", "LspFindReferences"):
        found = await call.invoke(action, file_path=path, symbol=symbol, line=line)
        if found.failed:
            raise Failure(str(found.reason), found.text.partition("): ")[2] or found.text)
        for spot in found.locations:
            if action == "LspFindReferences" and call.locate(spot.file) != path:
                continue
            if spot.source_line is None and action == "LspGoToDefinition":
                raise Failure(
                    "no-repair",
                    f"`{symbol}` is declared outside the project, in {spot.file}. "
                    "Name something that the project declares.",
                )
            file = await call.read(await admit(call, call.locate(spot.file)))
            word = _WORD.search(file.line(spot.line), spot.character - 1)
            if word and word[0] == name:
                return file, spot
    raise Failure(
        "bad-position",
        f"The language server knows no declaration of `{symbol}`. Name the file that declares it.",
    )
