"""The code cells of a Jupyter notebook, and where their text stands in its file."""

import json
import json.scanner
import re
from bisect import bisect_right
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from lspgate.api.results import Failure
from lspgate.api.text import SourceFile

NOTEBOOK = ".ipynb"
_CHARACTER = re.compile(r"\\u[dD][89abAB]..\\u[dD][c-fC-F]..|\\u....|\\.|.", re.DOTALL)
_LINE_END = re.compile(r"\r\n|\r|\n")


class _Located(str):
    """A JSON string, with the offset of its first character in the file."""

    offset: int


@dataclass(frozen=True)
class Cell:
    file: SourceFile
    line_starts: Sequence[int]
    """Of the file."""
    pieces: Sequence[_Located]

    @property
    def text(self) -> str:
        return "".join(self.pieces)

    def in_file(self, position: dict[str, int]) -> dict[str, int]:
        """From an LSP position in the cell to the one in the notebook's JSON."""
        text, whole = self.text, self.file.text
        line, column = SourceFile("", text.encode(errors="replace")).from_lsp(position)
        starts = [*_line_starts(text), len(text)]
        index = min(starts[min(line, len(starts)) - 1] + column - 1, len(text))
        for piece in self.pieces[:-1]:
            if index < len(piece):
                break
            index -= len(piece)
        else:
            piece = self.pieces[-1]
        characters = _CHARACTER.finditer(whole, piece.offset)
        offset = [each.start() for _, each in zip(range(index + 1), characters, strict=False)][-1]
        line = bisect_right(self.line_starts, offset)
        return self.file.to_lsp(line, offset - self.line_starts[line - 1] + 1)


def _line_starts(text: str) -> list[int]:
    return [0, *(end.end() for end in _LINE_END.finditer(text))]


def is_notebook(path: str) -> bool:
    return path.lower().endswith(NOTEBOOK)


def code_of(file: SourceFile) -> str:
    """Empty where `cells_of` fails."""
    try:
        return _LINE_END.sub("\n", "\n".join(cell.text for cell in cells_of(file)))
    except Failure:
        return ""


def cells_of(file: SourceFile) -> list[Cell]:
    """Raises `Failure` for a notebook that is broken, or not in Python."""
    decoder: Any = json.JSONDecoder()
    plain = decoder.parse_string

    def located(text: str, offset: int, strict: bool) -> tuple[str, int]:
        value, end = plain(text, offset, strict)
        found = _Located(value)
        found.offset = offset
        return found, end

    decoder.parse_string = located
    decoder.scan_once = json.scanner.py_make_scanner(decoder)  # type: ignore[attr-defined]
    try:
        notebook = decoder.decode(file.text) if file.text.strip() else {"cells": []}
        about = notebook.get("metadata", {})
        language = about.get("kernelspec", {}).get("language")
        language = str(language or about.get("language_info", {}).get("name") or "python")
        sources = [cell["source"] for cell in notebook["cells"] if cell["cell_type"] == "code"]
        starts = _line_starts(file.text)
        cells = [Cell(file, starts, [s] if isinstance(s, _Located) else s) for s in sources]
        cells = [cell for cell in cells if cell.text]
    except (ValueError, RecursionError, AttributeError, KeyError, TypeError) as error:
        cause = f"it is no JSON: {error}" if isinstance(error, ValueError) else "it lacks cells"
        told = f"{file.path} is not a notebook of format 4, as {cause}. Save it with Jupyter."
        raise Failure("unconfirmed", told) from None
    if cells and not language.lower().startswith("python"):
        told = f"No server checks notebooks in {language[:40]}. Run them to be sure."
        raise Failure("unsupported-language", told)
    return cells
