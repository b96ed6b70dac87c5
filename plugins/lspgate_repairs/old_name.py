"""Where an old name would still stand in code after a rename.

Servers skip what they take for dead, such as a branch for another operating system, and then no
diagnostic shows the miss either.
"""

import asyncio
import re
from collections.abc import Collection, Sequence
from pathlib import PurePosixPath

from lspgate.api import Call, Location, SourceFile, counted, servers_of
from lspgate.api.grammars import BY_EXTENSION
from lspgate.api.syntax import context_at, parse
from lspgate_repairs.plans import Transaction, after_moves
from lspgate_repairs.searching import files_with
from lspgate_repairs.staging import edited
from lspgate_repairs.symbols import describe

_MAX_FILES = 300


async def remaining_uses(
    call: Call, name: str, transaction: Transaction, skipped: Collection[str] = ()
) -> list[Location]:
    """The first such place in each file. Some are other things of the same name."""
    edits = {call.locate(each.file): each.edits for each in transaction.files}
    servers = servers_of(call)
    languages = {servers.language_of(call, path) for path in edits}
    listed = set(await servers.files(call, call.place.root)).difference(skipped)
    paths = sorted(path for path in listed if servers.language_of(call, path) in languages)
    found: list[Location] = []
    async for path, file in files_with(call, [name], paths):
        after = SourceFile(path, edited(call, path, file.data, edits.get(file.path, ())))
        shown = after_moves(call.show(path), transaction.moves)
        found += filter(None, [await asyncio.to_thread(_first_use, shown, after, name)])
        if len(found) == _MAX_FILES:
            break
    return found


def note_on(left: Sequence[Location]) -> str:
    head = f"The old name stays in {counted(len(left), 'file')}. It may mean something else, "
    return "\n".join([f"{head}or be in code that the server skips:", *describe(left, 5)])


def _first_use(shown: str, file: SourceFile, name: str) -> Location | None:
    text = "\n".join(file.lines)
    uses = [use.start() for use in re.finditer(rf"(?<![\w$]){re.escape(name)}(?![\w$])", text)]
    grammar = BY_EXTENSION.get(PurePosixPath(shown).suffix[1:].lower())
    root = parse(text, grammar) if uses and grammar else None
    for start in uses:
        if root is None or context_at(root, start) == "code":
            line = text.count("\n", 0, start) + 1
            return Location(shown, line, start - text.rfind("\n", 0, start), file.line(line))
    return None
