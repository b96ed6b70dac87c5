"""A rename across the project, as the file's language server proposes it."""

import keyword
import re
from contextlib import suppress

from lspgate.api import Call, Declaration, Failure, SourceFile, servers_of
from lspgate_repairs.edits import Edit
from lspgate_repairs.foreign import foreign, without_foreign
from lspgate_repairs.moves.rust import spare_variables
from lspgate_repairs.proposals import Proposal, WorkspaceEdit, ask_for_edit, refusal
from lspgate_repairs.staging import read
from lspgate_repairs.symbols import own_declaration

_WORD = re.compile(r"[\w$]+")
_NAME = re.compile(r"(?!\d)[#@']?[\w$]+[?!']?")
_BARE = r"(?<![\w$.:]){}(?![\w$])"
_MAX_CLASHES = 5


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
    doubts += await _clashes(call, found, new_name, change)
    title = f"Rename `{symbol}` to `{new_name}`"
    return await without_foreign(call, Proposal(title, "rename", None, change, gaps, doubts=doubts))


def last_name(symbol: str) -> str:
    """`total` of `Cart.total`."""
    return ["", *_WORD.findall(symbol)][-1]


async def _clashes(
    call: Call, found: Declaration, new_name: str, change: WorkspaceEdit
) -> list[str]:
    """In some languages the later of two declarations wins, and no checker objects."""
    name, clashes = found.name.removesuffix(last_name(found.name)) + new_name, []
    if not found.span or name == found.name:
        return []
    # A file that imports a top-level name has it among its own.
    for path in dict.fromkeys([found.file.path, *(change.edits if name == new_name else ())]):
        with suppress(Failure):
            file, is_home = await read(call, path), path == found.file.path
            if new_name not in file.text:
                continue
            if is_home or any(_binds(file, edit) for edit in change.edits[path]):
                other = await servers_of(call).declaration(call, name, path)
                is_bound = other.file.path == path or (
                    name == new_name and re.search(_BARE.format(re.escape(name)), file.text)
                )
                if other.span and other.name == name and is_bound:
                    where = f"{call.show(other.file.path)}:{other.line}"
                    user = f", which {call.show(path)} uses" * (other.file.path != path)
                    clashes.append(f"{where} already declares `{name}`{user}.")
    return clashes[:_MAX_CLASHES]


def _binds(file: SourceFile, edit: Edit) -> bool:
    """Not as `module.name`, nor as `name as alias`."""
    (line, start), (_, end) = (
        file.from_lsp({"line": line, "character": at}) for line, at in (edit.start, edit.end)
    )
    before, after = file.line(line)[: start - 1], file.line(line)[end - 1 :]
    return not (before.endswith((".", "::")) or after.startswith(" as "))
