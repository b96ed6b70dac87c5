"""A rename across the project, as the file's language server proposes it."""

import keyword
import re
from contextlib import suppress

from lspgate.api import Call, Declaration, Failure, servers_of
from lspgate_repairs.foreign import foreign, without_foreign
from lspgate_repairs.moves.rust import spare_variables
from lspgate_repairs.proposals import Proposal, ask_for_edit, refusal
from lspgate_repairs.symbols import own_declaration

_WORD = re.compile(r"[\w$]+")
_NAME = re.compile(r"(?!\d)[#@']?[\w$]+[?!']?")


async def propose_rename(
    call: Call, path: str | None, symbol: str, new_name: str, line: int | None
) -> Proposal:
    not_a_name = Failure("bad-request", f"`{new_name}` is not a name. Give one plain identifier.")
    if not _NAME.fullmatch(new_name):
        raise not_a_name
    # At a use, some servers would rename only that file's import of the name.
    found = await own_declaration(call, symbol, path, line)
    file = found.file
    if servers_of(call).language_of(call, file.path) == "python" and (
        keyword.iskeyword(new_name) or not new_name.isidentifier()
    ):
        raise not_a_name
    for why in (await foreign(call, [file.path])).values():
        cause = f"`{symbol}` is declared in {call.show(file.path)}, which is {why}"
        raise refusal("outside", cause, "Change what that file is made from.")
    params = {"position": file.to_lsp(found.line, found.character), "newName": new_name}
    change, gaps, doubts = await ask_for_edit(call, file.path, "textDocument/rename", params)
    if not (change or gaps or new_name == last_name(symbol)):
        raise Failure(
            "no-repair",
            f"The language server will not rename `{symbol}`. It may be built in or belong to a "
            "library. Name something that the project declares. To rename a module, move it.",
        )
    if found.kind == "module":
        await spare_variables(call, change)
    doubts += await _clashes(call, found, new_name)
    title = f"Rename `{symbol}` to `{new_name}`"
    return await without_foreign(call, Proposal(title, "rename", None, change, gaps, doubts=doubts))


def last_name(symbol: str) -> str:
    """`total` of `Cart.total`."""
    return ["", *_WORD.findall(symbol)][-1]


async def _clashes(call: Call, found: Declaration, new_name: str) -> list[str]:
    """In some languages the later of two declarations wins, and no checker objects."""
    name, file = found.name.removesuffix(last_name(found.name)) + new_name, found.file
    if found.span and name != found.name and new_name in file.text:
        with suppress(Failure):
            other = await servers_of(call).declaration(call, name, file.path)
            if other.span and (other.name, other.file.path) == (name, file.path):
                return [f"{call.show(file.path)}:{other.line} already declares `{name}`."]
    return []
