"""From a server's ranges to names in files, each with its source line."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

from lspgate.api import Call, Location, SourceFile
from lspgate_lsp.declarations.names import WORD, last_word
from lspgate_lsp.declarations.tree import declarations_of
from lspgate_lsp.tools.paging import excerpt
from lspgate_projects.reading import read_all
from lspgate_servers.sessions.notifications import Raw

_START = {"line": 0, "character": 0}


@dataclass(frozen=True)
class Target:
    """A range that holds a name. Where the server does not point at the name, `name` finds it."""

    uri: str
    range: Raw
    name: str | None = None


def targets(reply: Any, name: str | None = None) -> list[Target]:
    """From any of the shapes that a location, or a list of them, may have."""
    items = [reply] if isinstance(reply, dict) else reply or []
    return [
        Target(item["targetUri"], item["targetSelectionRange"], name)
        if "targetUri" in item
        else Target(item["uri"], item.get("range") or {"start": _START, "end": _START}, name)
        for item in items
    ]


async def locate(call: Call, found: Sequence[Target]) -> list[Location]:
    """One location per target, in order."""
    paths = {target.uri: call.place.rules.from_uri(target.uri) for target in found}
    files = await read_all(call, [path for path in dict.fromkeys(paths.values()) if path])
    declarations = {path: await declarations_of(file) for path, file in files.items()}
    locations = []
    for target in found:
        path, start = paths[target.uri], target.range["start"]
        if path in files:
            line, character = position_of(files[path], target)
            container = declarations[path].container((line, character))
            text = files[path].line(line)
            locations.append(Location(call.show(path), line, character, text, container))
        else:
            shown = call.show(path) if path else target.uri
            locations.append(Location(shown, start["line"] + 1, start["character"] + 1))
    return locations


def position_of(file: SourceFile, target: Target) -> tuple[int, int]:
    line, character = file.from_lsp(target.range["start"])
    text, (end_line, end) = file.line(line), file.from_lsp(target.range["end"])
    # Some servers count a BOM as a character in files that they read themselves.
    if file.has_bom and line == 1 and character > 1 and WORD.match(text[character - 2 :]):
        character, end = character - 1, end - 1
    if end_line == line and WORD.fullmatch(text[character - 1 : end - 1]):
        return line, character  # A name already, though perhaps an alias.
    name = last_word(target.name or "")
    if name and not text.startswith(name, character - 1):
        for number in range(line, min(end_line, line + 20) + 1):
            skipped = character - 1 if number == line else 0
            if column := next((c for c in columns(file.line(number), name) if c > skipped), None):
                return number, column
    return line, character


def columns(text: str, name: str) -> list[int]:
    """Where `name` stands as a whole word, counted from 1."""
    return [hit.start() + 1 for hit in re.finditer(rf"(?<![\w$]){re.escape(name)}(?![\w$])", text)]


def word_at(at: Location) -> str:
    hits = WORD.finditer(at.source_line or "")
    return next((hit[0] for hit in hits if hit.start() < at.character <= hit.end() + 1), "")


def distinct(locations: Iterable[Location]) -> list[Location]:
    return sorted(set(locations), key=lambda found: (found.file, found.line, found.character))


def describe(location: Location) -> str:
    place = f"{location.file}:{location.line}:{location.character}"
    line = f"{place}: {excerpt(location.source_line)}" if location.source_line else place
    return f"{line} [in {location.container}]" if location.container else line
