"""LSP text edits on a file's bytes. No byte outside an edit's range changes."""

import codecs
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any, Self

_LINE_END = re.compile(r"\r\n|\r|\n")

Point = tuple[int, int]
"""A line and a UTF-16 unit in it, both from 0, with the BOM not counted."""


class BadEdit(Exception):
    def __init__(self, kind: str, message: str) -> None:
        super().__init__(message)
        self.kind = kind


@dataclass(frozen=True)
class Edit:
    start: Point
    end: Point
    text: str

    @classmethod
    def from_lsp(cls, raw: Any) -> Self:
        """Raises `KeyError` or `TypeError` for what is no text edit."""
        numbers = [raw["range"][end][key] for end in ("start", "end") for key in _POINT_KEYS]
        if any(type(number) is not int for number in numbers) or type(raw["newText"]) is not str:
            raise TypeError("not a text edit")
        return cls((numbers[0], numbers[1]), (numbers[2], numbers[3]), raw["newText"])

    @classmethod
    def at(cls, text: str, start: int, end: int, new: str) -> Self:
        """By offsets into a file's text."""
        return cls(_point(text, start), _point(text, end), new)

    def to_lsp(self) -> dict[str, Any]:
        start, end = (dict(zip(_POINT_KEYS, at, strict=True)) for at in (self.start, self.end))
        return {"range": {"start": start, "end": end}, "newText": self.text}

    def overlaps(self, other: "Edit") -> bool:
        return self.start < other.end and other.start < self.end


_POINT_KEYS = ("line", "character")


def apply_edits(data: bytes, edits: Iterable[Edit]) -> bytes:
    """New text takes the line end of the line that it starts in. Raises `BadEdit`."""
    bom = codecs.BOM_UTF8 if data.startswith(codecs.BOM_UTF8) else b""
    lines = data[len(bom) :].splitlines(keepends=True)
    if not lines or lines[-1].endswith((b"\r", b"\n")):
        lines.append(b"")
    starts = [len(bom)]
    for line in lines:
        starts.append(starts[-1] + len(line))
    pieces, done, last = [], 0, None
    # The sort is stable, so insertions at one point keep their order, as LSP demands.
    for edit in sorted(edits, key=lambda edit: (edit.start, edit.end)):
        if edit == last and edit.start != edit.end:
            continue  # Servers repeat an edit for a file that two projects share.
        start, end = (_offset(lines, starts, point) for point in (edit.start, edit.end))
        if end < start:
            raise BadEdit("out-of-bounds", f"an edit on line {edit.start[0] + 1} runs backwards")
        if start < done:
            raise BadEdit("conflict", f"two edits overlap on line {edit.start[0] + 1}")
        text = _LINE_END.sub(_line_end(lines, edit.start[0]), edit.text)
        pieces += [data[done:start], text.encode(errors="replace")]
        done, last = end, edit
    return b"".join([*pieces, data[done:]])


def _point(text: str, offset: int) -> Point:
    lines = _LINE_END.split(text[:offset])
    return len(lines) - 1, len(lines[-1].encode("utf-16-le")) // 2


def _offset(lines: Sequence[bytes], starts: Sequence[int], point: Point) -> int:
    number, units = point
    if point == (len(lines), 0):
        return starts[-1]  # How servers name the end of a file, whatever it ends with.
    if not 0 <= number < len(lines):
        raise BadEdit("out-of-bounds", f"an edit names line {number + 1}, which is not there")
    line = lines[number].rstrip(b"\r\n")
    text = line.decode(errors="surrogateescape")
    if units and len(text) != len(line.decode(errors="replace")):
        raise BadEdit("out-of-bounds", f"line {number + 1} is not UTF-8, so its columns are unsure")
    count = seen = 0
    while seen < units and count < len(text):
        seen += 2 if text[count] > "\uffff" else 1
        count += 1
    if seen != units:
        raise BadEdit("out-of-bounds", f"line {number + 1} has no column {units + 1} to edit at")
    return starts[number] + len(text[:count].encode(errors="surrogateescape"))


def _line_end(lines: Sequence[bytes], number: int) -> str:
    line = lines[max(0, min(number, len(lines) - 2))]
    return line[len(line.rstrip(b"\r\n")) :].decode() or "\n"
