"""A source file's text, and the two ways to count positions in it."""

import codecs
import hashlib
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

from lspgate.api.results import SEVERITIES, Diagnostic, Failure


@dataclass(frozen=True)
class SourceFile:
    """The content of one file at one moment. `path` is absolute, in the place's spelling."""

    path: str
    data: bytes

    @classmethod
    def of_text(cls, path: str, data: bytes) -> Self:
        """Like the constructor, but refuses what is not text."""
        if b"\0" in data:
            raise Failure(
                "unreadable",
                f"{path} is binary or UTF-16. Name a source file, or save this one as UTF-8.",
            )
        return cls(path, data)

    @cached_property
    def text(self) -> str:
        return self.data.decode("utf-8-sig", errors="replace")

    @property
    def has_bom(self) -> bool:
        return self.data.startswith(codecs.BOM_UTF8)

    @cached_property
    def digest(self) -> str:
        return hashlib.sha256(self.data).hexdigest()

    @cached_property
    def lines(self) -> list[str]:
        """Split where LSP splits: `str.splitlines` also breaks at form feeds and the like."""
        return self.text.replace("\r\n", "\n").replace("\r", "\n").split("\n")

    def line(self, number: int) -> str:
        """The line with this 1-based number; empty past the end."""
        return self.lines[number - 1] if 1 <= number <= len(self.lines) else ""

    def offset(self, line: int, character: int) -> int:
        """From 1-based code points to an index into the lines, joined by line feeds."""
        return sum(len(each) + 1 for each in self.lines[: line - 1]) + character - 1

    def to_lsp(self, line: int, character: int) -> dict[str, int]:
        """From 1-based code points to LSP's 0-based UTF-16 units."""
        before = self.line(line)[: character - 1]
        return {"line": line - 1, "character": len(before.encode("utf-16-le")) // 2}

    def lsp_diagnostic(self, found: Diagnostic) -> dict[str, Any]:
        start = self.to_lsp(found.line, found.character)
        end = self.to_lsp(found.end_line or found.line, found.end_character or found.character)
        return {
            "range": {"start": start, "end": end},
            "severity": SEVERITIES.index(found.severity) + 1,
            "code": found.code,
            "source": found.source,
            "message": found.message,
        }

    def from_lsp(self, position: dict[str, int]) -> tuple[int, int]:
        """From LSP's 0-based UTF-16 units to a 1-based line and code point."""
        line, units = position["line"] + 1, position["character"]
        if line > len(self.lines):
            return line, units + 1
        before = self.line(line).encode("utf-16-le")[: 2 * units]
        return line, len(before.decode("utf-16-le", errors="ignore")) + 1
