"""The meanings of a name, each spelt so that it can be passed back as `symbol`."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from lspgate.api import Call, Failure, SourceFile
from lspgate_lsp.declarations.model import Declarations, Declared
from lspgate_lsp.declarations.names import meant_in_file, spelling, symbols_among
from lspgate_lsp.tools.paging import excerpt

SPELT = re.compile(r"(?P<path>.+?\.\w+)(?::(?P<line>\d{1,9}))?::?(?P<name>[^\d:].*)", re.DOTALL)
"""`PATH:NAME` or `PATH:LINE:NAME`."""
_MAX_LISTED = 20


@dataclass(frozen=True)
class Candidate:
    file: SourceFile
    name: str
    line: int
    needs_line: bool
    """Without the line the name would mean something else in the file."""
    about: str = ""

    def spelt(self, call: Call) -> str:
        line = f"{self.line}:" if self.needs_line else ""
        return f"{call.show(self.file.path)}:{line}{self.name}"

    def describe(self, call: Call) -> str:
        about = self.about or f"{self.line}: {excerpt(self.file.line(self.line), 100)}"
        return f"{self.spelt(call)} | {about}"


def declared_as(
    file: SourceFile, declared: Declared, among: Declarations, *, of_symbol: bool = False
) -> Candidate:
    """With `of_symbol`, it may also stand for further declarations of the same symbol."""
    name, line = spelling(declared), declared.points[0][0]
    meant = meant_in_file(name, file.path, among)
    needs_line = (symbols_among(meant) if of_symbol else meant) != [declared]
    about = f"{line}: in {declared.block}" if declared.block not in ("", name) else ""
    return Candidate(file, name, line, needs_line, about)


def listed(call: Call, candidates: Sequence[Candidate]) -> str:
    lines = [each.describe(call) for each in candidates[:_MAX_LISTED]]
    if left := len(candidates) - len(lines):
        lines.append(f"… {left:,} more; put its class or module before the name.")
    return "\n".join(lines)


def ambiguous(call: Call, name: str, candidates: Sequence[Candidate]) -> Failure:
    return Failure(
        "bad-position",
        f"`{name}` has {len(candidates):,} meanings. Pass one as the symbol:\n"
        + listed(call, candidates),
        candidates=[each.spelt(call) for each in candidates],
    )
