"""The declarations of one text."""

from collections.abc import Sequence
from dataclasses import dataclass

from lspgate.api.declarations import Point

FUNCTIONS = ("function", "method", "constructor")


@dataclass(frozen=True, slots=True)
class Declared:
    chain: tuple[str, ...]
    """Its name, after those of the symbols that it belongs to."""
    kind: str
    points: tuple[Point, ...]
    """Where its name stands: once for each overload or accessor."""
    start: Point
    end: Point
    is_minor: bool = False
    """Inside a function, or made by assignment to a member. Any other of its name comes first."""
    block: str = ""
    """The heading of the `impl` block that it is, or is in. For an overload, its parameters."""
    shared_with: tuple[str, ...] = ()
    bases: tuple[Point, ...] = ()
    """Where it names the classes that it extends."""

    @property
    def name(self) -> str:
        return ".".join(self.chain)


@dataclass(frozen=True)
class Declarations:
    all: Sequence[Declared] = ()
    """In the order of the text, each before its members."""
    is_whole: bool = False
    """False where no grammar is known, or the text has syntax that the grammar rejects."""
    package: str = ""

    def at(self, point: Point) -> Declared | None:
        """The one whose name stands there."""
        return next((each for each in self.all if point in each.points), None)

    def container(self, point: Point) -> str | None:
        """The full name of the innermost symbol around a point, other than the one named there."""
        chain: Sequence[str] = ()
        for each in self.all:
            if each.start > point:
                break
            if point in each.points and each.kind != "impl":
                return ".".join(each.chain[:-1]) or None
            if point < each.end and each.kind != "attribute":
                chain = each.chain
        return ".".join(chain) or None
