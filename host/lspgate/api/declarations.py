"""What a symbol's name stands for."""

from collections.abc import Sequence
from dataclasses import dataclass

from lspgate.api.text import SourceFile

Point = tuple[int, int]
"""A line and a character, both from 1, in the code points of `SourceFile.lines`."""


@dataclass(frozen=True)
class Declaration:
    file: SourceFile
    """As it was read. It may lie outside the allowed roots, in an installed library."""
    name: str
    """After the names of the symbols that it belongs to, as in `Cart.total`."""
    kind: str
    line: int
    character: int
    """Where its name stands."""
    span: tuple[Point, Point] | None
    """From its first character to just past its last. None for a parameter or a local variable.

    It holds the comment above, decorators, attributes, keywords and all adjacent overloads or
    accessors. Where no other code shares its lines, it also holds the first one's indentation,
    and the last one's separator and comment. It never holds the last line's end.
    """
    shared_with: Sequence[str] = ()
    """The other names that the span declares, as `a, b = 1, 2` does."""

    @property
    def lines(self) -> list[str]:
        """The span's text."""
        if self.span is None:
            return []
        (first, start), (last, end) = self.span
        lines = self.file.lines[first - 1 : last]
        lines[-1] = lines[-1][: end - 1]
        lines[0] = lines[0][start - 1 :]
        return lines
