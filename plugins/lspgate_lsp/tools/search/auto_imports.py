"""The globals by which Nuxt and unplugin-auto-import spare a file its imports.

Each is declared as `const name: typeof import("./file").name`. To a server those are two symbols.
"""

import re
from collections.abc import Sequence

from lspgate.api import Call, Location
from lspgate_lsp.tools.locations import columns
from lspgate_projects.reading import read_all


async def namesakes(call: Call, word: str, found: Sequence[Location]) -> list[Location]:
    """Both ends of each such declaration that was found, or that names a file with a find."""
    rules, hit = call.place.rules, {call.locate(at.file) for at in found}
    binds = re.compile(
        rf"""\s*(?:const|readonly) {re.escape(word)}: (?:\w+<)?typeof import\(["']([^"']+)"""
    )
    modules = {re.sub(r"([/\\]index)?\.\w+$", "", path) for path in hit}
    modules |= {*hit, *(path.rpartition(".")[0] for path in hit)}
    paths = [path for path in (await call.journal()).files if path.endswith("imports.d.ts")]
    return [
        Location(call.show(file.path), number, column, line)
        for file in (await read_all(call, paths)).values()
        if word in file.text
        for number, line in enumerate(file.lines, 1)
        if (bound := binds.match(line))
        if rules.join(rules.parent(file.path), bound[1]) in modules
        or any(at.source_line == line for at in found)
        for column in columns(line, word)
        if not bound.start(1) < column <= bound.end(1)
    ]
