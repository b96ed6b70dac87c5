"""Reading what a checker that is a command printed."""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass
from urllib.parse import unquote

from lspgate.api import Completed, SourceFile
from lspgate_servers.catalog.records import Check
from lspgate_servers.sessions.notifications import Raw

_COLOUR = re.compile(r"\x1b\[[\d;]*m")
_GITHUB = re.compile(r"::(?P<severity>error|warning|notice) (?P<fields>.*?)::(?P<message>.*)")
_GITHUB_FIELDS = {"file": "file", "line": "line", "column": "col", "code": "title"}
_GITHUB_FIELDS |= {"end_line": "endLine", "end_column": "endColumn"}
_SEVERITIES = {"warn": 2, "warning": 2, "info": 3, "note": 3, "notice": 3, "style": 3, "hint": 4}


@dataclass(frozen=True)
class Printed:
    """One finding. Lines and columns count from 1."""

    file: str
    start: tuple[int, int]
    end: tuple[int, int]
    severity: str
    code: str
    message: str

    @property
    def is_error(self) -> bool:
        return self.severity.lower() not in _SEVERITIES

    def raw(self, file: SourceFile, columns: str) -> Raw:
        start, end = (_position(file, *place, columns) for place in (self.start, self.end))
        severity = _SEVERITIES.get(self.severity.lower(), 1)
        found = {"severity": severity, "code": self.code, "message": self.message}
        return {"range": {"start": start, "end": end}, **found}


def read(check: Check, done: Completed) -> list[Printed]:
    """Raises `ValueError` with the part that is not of the record's format."""
    if check.format == "eslint":
        try:
            return list(_eslint(json.loads(done.stdout)))
        except (ValueError, TypeError, KeyError):
            raise ValueError(text_of(done.stdout) or "nothing") from None
    if check.pattern and check.skips_text:
        # A build tool may repeat a finding, for each target that it makes.
        matches = check.pattern.finditer(everything(done))
        return list(dict.fromkeys(_printed(match.groupdict()) for match in matches))
    found = []
    for line in _lines(done):
        if any(other and other.match(line) for other in (check.ignore, check.judged)):
            continue
        match = (check.pattern or _GITHUB).match(line)
        if match is None:
            raise ValueError(line)
        found.append(_printed(match.groupdict()) if check.pattern else _github(match))
    return found


def judged(check: Check, done: Completed) -> list[str]:
    if not check.judged or (check.finished and not check.finished.search(everything(done))):
        return []
    return [match["file"] for match in map(check.judged.match, _lines(done)) if match]


def everything(done: Completed) -> str:
    return f"{text_of(done.stdout)}\n{text_of(done.stderr)}".replace("\r\n", "\n")


def _lines(done: Completed) -> list[str]:
    return [line for line in everything(done).splitlines() if line.strip()]


def text_of(data: bytes) -> str:
    return _COLOUR.sub("", data.decode("utf-8-sig", errors="replace")).strip()


def _position(file: SourceFile, line: int, column: int, unit: str) -> dict[str, int]:
    if unit == "utf-16":
        return {"line": line - 1, "character": column - 1}
    if unit == "utf-8":
        column = len(file.line(line).encode()[: column - 1].decode(errors="ignore")) + 1
    return file.to_lsp(line, column)


def _printed(parts: Raw) -> Printed:
    if parts.get("detail"):
        parts = {**parts, "message": f"{parts['message']}: {' '.join(parts['detail'].split())}"}
    if parts.get("offset"):
        parts = {**parts, "column": int(parts["offset"]) + 1}
    line, column = (max(int(parts.get(key) or 1), 1) for key in ("line", "column"))
    end = max(int(parts.get("end_line") or line), 1), max(int(parts.get("end_column") or column), 1)
    file, *words = (parts.get(key) or "" for key in ("file", "severity", "code", "message"))
    return Printed(file, (line, column), end, *words)


def _github(match: re.Match[str]) -> Printed:
    pairs = (pair.partition("=") for pair in match["fields"].split(","))
    fields = {key: unquote(value) for key, _, value in pairs}
    parts = {ours: fields.get(theirs) for ours, theirs in _GITHUB_FIELDS.items()}
    # A message that repeats its place would be another one after each edit above it.
    place = "{file}:{line}:{column}: ".format_map(parts)
    message = unquote(match["message"]).removeprefix(place)
    return _printed({**parts, "severity": match["severity"], "message": message})


def _eslint(results: list[Raw]) -> Iterator[Printed]:
    for result in results:
        for found in result["messages"]:
            if found.get("ruleId") is None and found["message"].startswith("File ignored"):
                continue  # It says so only because the file was named.
            parts = {"file": result["filePath"], "code": found.get("ruleId")}
            parts |= {"end_line": found.get("endLine"), "end_column": found.get("endColumn")}
            severity = "error" if found["severity"] == 2 else "warning"
            yield _printed({**found, **parts, "severity": severity})
