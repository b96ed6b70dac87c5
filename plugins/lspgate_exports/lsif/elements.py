"""The vertices and edges of a dump, numbered as they are made."""

import json
from collections import Counter
from collections.abc import Iterator
from typing import Any, NamedTuple, Self

Raw = dict[str, Any]
_encode = json.JSONEncoder(separators=(",", ":")).encode


class Span(NamedTuple):
    """An LSP range. Spans sort by where they start."""

    line: int
    character: int
    end_line: int
    end_character: int

    @classmethod
    def of(cls, raw: Raw) -> Self:
        start, end = raw["start"], raw["end"]
        return cls(*map(int, (start["line"], start["character"], end["line"], end["character"])))

    def to_json(self) -> Raw:
        return {
            "start": {"line": self.line, "character": self.character},
            "end": {"line": self.end_line, "character": self.end_character},
        }


class Elements:
    """Holds elements only until `take` hands them on."""

    def __init__(self, as_array: bool = False) -> None:
        self.counts: Counter[str] = Counter()
        """Vertices by label."""
        self.last_id = 0
        self._as_array = as_array
        self._waiting: list[str] = []

    def vertex(self, label: str, **fields: Any) -> int:
        self.counts[label] += 1
        return self._add("vertex", label, fields)

    def edge(self, label: str, origin: int, to: int | list[int], **fields: Any) -> None:
        self._add(
            "edge", label, {"outV": origin, "inVs" if type(to) is list else "inV": to} | fields
        )

    def result(self, feature: str, origin: int, **fields: Any) -> int:
        """The vertex that answers `textDocument/FEATURE` for `origin`, with its edge."""
        label = "reference" if feature == "references" else feature
        result = self.vertex(f"{label}Result", **fields)
        self.edge(f"textDocument/{feature}", origin, result)
        return result

    def event(self, kind: str, scope: str, subject: int) -> None:
        self.vertex("$event", kind=kind, scope=scope, data=subject)

    def take(self, last: bool = False) -> Iterator[str]:
        waiting, self._waiting = self._waiting, []
        yield from waiting
        if last:
            yield "\n]\n" if self._as_array else "\n"

    def _add(self, kind: str, label: str, fields: Raw) -> int:
        between, first = (",\n", "[\n") if self._as_array else ("\n", "")
        self.last_id += 1
        line = _encode({"id": self.last_id, "type": kind, "label": label} | fields)
        self._waiting.append((between if self.last_id > 1 else first) + line)
        return self.last_id
