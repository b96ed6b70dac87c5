"""The directly-follows graph of some cases, and its forms as text."""

import re
from collections import Counter, defaultdict
from dataclasses import dataclass
from itertools import pairwise
from statistics import fmean
from typing import Any, Self

from lspgate_exports.mining.declare import Cases

Edge = tuple[str | None, str | None]
"""None stands for the start on the left, and for the end on the right."""


@dataclass(frozen=True)
class Graph:
    activities: dict[str, int]
    """How often each happened, in the order in which they tend to first come in a case."""
    edges: dict[Edge, int]

    @classmethod
    def of(cls, cases: Cases) -> Self:
        counts: Counter[str] = Counter()
        places: defaultdict[str, list[tuple[float, int]]] = defaultdict(list)
        edges: Counter[Edge] = Counter()
        for trace, weight in Counter(cases.values()).items():
            firsts: dict[str, int] = {}
            for index, activity in enumerate(trace):
                counts[activity] += weight
                if firsts.setdefault(activity, index) == index:
                    places[activity].append((index / len(trace), weight))
            for edge in pairwise((None, *trace, None)):
                edges[edge] += weight
        order = sorted(counts, key=lambda name: fmean(*zip(*places[name], strict=True)))
        return cls({name: counts[name] for name in order}, dict(edges.most_common()))

    def to_json(self) -> dict[str, Any]:
        edges = self.edges.items()
        return {
            "activities": self.activities,
            "starts": {to: count for (origin, to), count in edges if origin is None},
            "ends": {origin: count for (origin, to), count in edges if to is None},
            "edges": [
                {"from": origin, "to": to, "count": count}
                for (origin, to), count in edges
                if origin and to
            ],
        }

    def to_text(self, caption: str) -> str:
        rows = [
            f"{count:>8,}  {one_line(origin or '(start)')} -> {one_line(to or '(end)')}"
            for (origin, to), count in self.edges.items()
        ]
        return "\n".join([caption, *rows])

    def to_mermaid(self, caption: str) -> str:
        lines = ["flowchart TD", f"    %% {_mermaid(caption)}"]
        lines += ["    begin((start))", "    finish(((end)))"]
        lines += [f'    {id}["{_mermaid(label)}"]' for id, label in self._nodes()]
        lines += [f"    {origin} -->|{count}| {to}" for origin, to, count in self._arrows()]
        return "\n".join(lines)

    def to_dot(self, caption: str) -> str:
        lines = [f"label={_dot(caption)}", "node [shape=box, style=rounded]"]
        lines += ['begin [label="start", shape=circle]', 'finish [label="end", shape=doublecircle]']
        lines += [f"{id} [label={_dot(label)}]" for id, label in self._nodes()]
        lines += [f'{origin} -> {to} [label=" {count}"]' for origin, to, count in self._arrows()]
        return "digraph process {\n" + "".join(f"    {line};\n" for line in lines) + "}"

    def _nodes(self) -> list[tuple[str, str]]:
        """Ids are made up, so that an activity's name is only ever a label."""
        numbered = enumerate(self.activities.items())
        return [(f"n{number}", f"{name} ({count})") for number, (name, count) in numbered]

    def _arrows(self) -> list[tuple[str, str, int]]:
        ids = {name: f"n{number}" for number, name in enumerate(self.activities)}
        return [
            (ids[origin] if origin else "begin", ids[to] if to else "finish", count)
            for (origin, to), count in self.edges.items()
        ]


def one_line(text: str) -> str:
    """Text from a log, with nothing in it that starts a line or steers a terminal."""
    return text if text.isprintable() else "".join(c if c.isprintable() else " " for c in text)


def _mermaid(text: str) -> str:
    return re.sub(r"[^A-Za-z0-9 (),.-]", lambda found: f"#{ord(found[0])};", one_line(text))


def _dot(text: str) -> str:
    # Graphviz reads entities in plain labels too.
    escaped = one_line(text).replace("\\", "\\\\").replace('"', '\\"').replace("&", "&amp;")
    return f'"{escaped}"'
