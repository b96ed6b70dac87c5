"""Where an old name would still stand in code after a rename.

Servers skip what they take for dead, such as a branch for another operating system, and then no
diagnostic shows the miss either.
"""

import asyncio
import re
from contextlib import suppress
from pathlib import PurePosixPath

from lspgate.api import Call, Failure, Location, SourceFile, servers_of
from lspgate.api.grammars import BY_EXTENSION
from lspgate.api.syntax import context_at, parse
from lspgate_repairs.plans import Transaction
from lspgate_repairs.staging import edited

_FILES_PER_SEARCH = 500
_MAX_FILES = 300


async def remaining_uses(call: Call, name: str, transaction: Transaction) -> list[Location]:
    """The first such place in each file. Some are other things of the same name."""
    edits = {call.locate(each.file): each.edits for each in transaction.files}
    servers = servers_of(call)
    languages = {servers.language_of(call, path) for path in edits}
    listed = await servers.files(call, call.place.root)
    paths = [path for path in listed if servers.language_of(call, path) in languages]
    found = []
    for path in (await _mentioning(call, name, sorted(paths)))[:_MAX_FILES]:
        with suppress(Failure):
            file = await call.read(await call.place.admit(path))
            after = SourceFile(path, edited(call, path, file.data, edits.get(file.path, ())))
            if spot := await asyncio.to_thread(_first_use, call.show(path), after, name):
                found.append(spot)
    return found


async def _mentioning(call: Call, name: str, paths: list[str]) -> list[str]:
    """grep runs where the files are, which spares reading them all from a distant place."""
    if not await call.place.which(["grep"]):
        return paths
    found = []
    for start in range(0, len(paths), _FILES_PER_SEARCH):
        argv = ["grep", "-lF", "-e", name, *paths[start : start + _FILES_PER_SEARCH]]
        done = await call.place.run(argv, call.place.root)
        found += done.stdout.decode(errors="surrogateescape").splitlines()
    return found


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
