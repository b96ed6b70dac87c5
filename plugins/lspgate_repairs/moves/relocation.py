"""A move being worked out, which each language adds its edits to."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass, field

from lspgate.api import Call, SourceFile
from lspgate_repairs.edits import Edit
from lspgate_repairs.plans import Move, after_moves
from lspgate_repairs.proposals import WorkspaceEdit
from lspgate_repairs.searching import files_with
from lspgate_repairs.staging import read


@dataclass
class Relocation:
    """Its paths are relative to `root`, with forward slashes. Only `change` has absolute ones."""

    call: Call
    root: str
    files: Collection[str]
    """All of the tree's, as they are before the move."""
    moves: list[Move]
    change: WorkspaceEdit = field(default_factory=WorkspaceEdit)
    gaps: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    old_names: list[str] = field(default_factory=list)
    """What the moved code was imported as, where that is not its path."""

    def after(self, path: str) -> str:
        return after_moves(path, self.moves)

    def carried(self, *suffixes: str) -> list[str]:
        """The files that move, of these kinds or of any."""
        return sorted(p for p in self.files if p.endswith(suffixes or "") and self.after(p) != p)

    def locate(self, path: str) -> str:
        return self.call.place.rules.join(self.root, path)

    def relative(self, absolute: str) -> str:
        return self.call.place.rules.relative(absolute, self.root)

    async def read(self, path: str) -> SourceFile:
        return await read(self.call, self.locate(path))

    async def holding(self, words: Collection[str], paths: Iterable[str]) -> dict[str, SourceFile]:
        """Those of these files that hold one of the words. A link is not a second file."""
        found = files_with(self.call, words, [self.locate(path) for path in sorted(paths)])
        return {self.relative(path): file async for path, file in found if file.path == path}

    def edit(self, file: SourceFile, start: int, end: int, text: str) -> None:
        """Replace a span of the file's text, unless a server has seen to it."""
        new = Edit.at(file.text, start, end, text)
        known = self.change.edits.get(file.path, [])
        if file.text[start:end] != text and not any(map(new.overlaps, known)):
            self.change.edits[file.path] = [*known, new]
