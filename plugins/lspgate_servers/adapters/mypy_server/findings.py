"""From the lines that mypy prints to LSP's diagnostics."""

from __future__ import annotations

import re
from functools import partial
from typing import Any

from .files import Files

_LINE = re.compile(
    r"(?P<path>.+?)(?P<place>(?::-?\d+)*): (?P<kind>error|warning|note): "
    r"(?P<text>.*?)(?:  \[(?P<code>[\w-]+)\])?"
)
_ONCE = re.compile(r'See https://|Hint: "python3 -m pip|\(or run "mypy --install-types')
"""Notes that go with the first such error of a run, and so move from file to file."""
_SEVERITIES = {"error": 1, "warning": 2, "note": 3}


def by_file(lines: list[str], files: Files) -> dict[str, list[re.Match[str]]]:
    found: dict[str, list[re.Match[str]]] = {}
    for match in filter(None, map(_LINE.fullmatch, lines)):
        found.setdefault(files.key(match["path"]), []).append(match)
    return found


def diagnostics(
    matches: list[re.Match[str]], data: bytes, counts_bytes: bool
) -> list[dict[str, Any]]:
    """A note belongs to the finding before it, if that is on the same line."""
    source = data.decode("utf-8-sig", "replace").encode().splitlines()
    position = partial(_position, source, counts_bytes)
    found: list[dict[str, Any]] = []
    for match in matches:
        numbers = [int(number) for number in match["place"].split(":")[1:]]
        line, column = [*numbers, 1, 1][:2]
        end_line, end_column = numbers[2:] or (line, column - 1)
        start = position(line, column - 1)
        if match["kind"] == "note" and _ONCE.match(match["text"]):
            continue
        is_beside = found and found[-1]["range"]["start"]["line"] == start["line"]
        if match["kind"] == "note" and is_beside:
            found[-1]["message"] += f"\n{match['text']}"
            continue
        found.append(
            {
                "range": {"start": start, "end": position(end_line, end_column)},
                "severity": _SEVERITIES[match["kind"]],
                "code": match["code"],
                "source": "mypy",
                "message": match["text"],
            }
        )
    return found


def _position(source: list[bytes], counts_bytes: bool, line: int, offset: int) -> dict[str, int]:
    text, offset = source[line - 1] if 0 < line <= len(source) else b"", max(offset, 0)
    before = text[:offset].decode(errors="replace") if counts_bytes else text.decode()[:offset]
    units = len(before.encode("utf-16-le")) // 2
    return {"line": max(line - 1, 0), "character": units}
