"""The report's two kinds of picture, as SVG that takes its colours from the page."""

import math
from collections.abc import Iterable, Iterator, Sequence
from datetime import UTC, datetime

from lspgate.api import counted
from lspgate_exports.mining.graph import Graph
from lspgate_exports.report.markup import Markup, tag
from lspgate_exports.report.timeline import Level

_WIDTH, _HEIGHT = 920, 210
_LEFT, _RIGHT, _TOP, _BOTTOM = 40, 908, 14, 180
_MAX_STEPS = 400
_MARKS = {"edit": ("plain", 3.5), "denial": ("bad", 6), "repair": ("info", 6), "stop": ("good", 6)}

_GRAPH_WIDTH, _NODE_WIDTH, _NODE_HEIGHT, _ROW = 440, 216, 28, 56
_MAX_NODES, _MAX_LABEL = 24, 25


def chart(levels: Sequence[Level]) -> Markup:
    """One step for each recorded event, so that a night's pause takes no room."""
    steps = _thinned(levels)
    peak = max(1, *(max(step.errors, step.warnings) for step in steps))
    magnitude: int = 10 ** max(0, math.floor(math.log10(peak / 4)))
    unit = next(magnitude * size for size in (1, 2, 5, 10) if magnitude * size * 4 >= peak)
    top, width = math.ceil(peak / unit) * unit, (_RIGHT - _LEFT) / len(steps)

    def y(count: int) -> float:
        return _BOTTOM - (_BOTTOM - _TOP) * count / top

    def line(counts: list[int]) -> str:
        moves = (f"V{y(n):.1f}H{_LEFT + width * (i + 1):.1f}" for i, n in enumerate(counts))
        return f"M{_LEFT} {_BOTTOM}{''.join(moves)}"

    parts = []
    for count in range(0, top + 1, unit):
        parts.append(tag("path.grid", d=f"M{_LEFT} {y(count):.1f}H{_RIGHT}"))
        parts.append(tag("text.tick", count, x=_LEFT - 10, y=y(count) + 4, text_anchor="end"))
    pattern = "%H:%M:%S" if steps[-1].time - steps[0].time < 43200 else "%b %d %H:%M"
    times: dict[str, float] = {}
    for index in range(0, len(steps), math.ceil(len(steps) / 6)):
        time = f"{datetime.fromtimestamp(steps[index].time, UTC):{pattern}}"
        times.setdefault(time, min(_LEFT + width * index, _RIGHT - 70))
    parts += [tag("text.tick", time, x=x, y=_HEIGHT - 6) for time, x in times.items()]
    errors = line([step.errors for step in steps])
    parts.append(tag("path.area.bad", d=f"{errors}V{_BOTTOM}H{_LEFT}Z"))
    if any(step.warnings for step in steps):
        parts.append(tag("path.line.dashed.warn", d=line([step.warnings for step in steps])))
    parts.append(tag("path.line.bad", d=errors))
    for index, step in enumerate(steps):
        if (item := step.item) and item.kind in _MARKS:
            told = tag("title", f"{item.title} {', '.join(item.files[:3])}")
            x = _LEFT + width * (index + 0.5)
            tone, size = _MARKS[item.kind]
            parts.append(tag(f"circle.mark.{tone}", told, cx=x, cy=y(step.errors), r=size))
    most = counted(max(step.errors for step in steps), "error")
    label = f"At most {most}, and {levels[-1].errors:,} at the end"
    return tag("svg.chart", parts, viewBox=f"0 0 {_WIDTH} {_HEIGHT}", role="img", aria_label=label)


def _thinned(levels: Sequence[Level]) -> list[Level]:
    """Of each stretch its peak, so that no spike is lost. The last level always stays."""
    size = math.ceil(len(levels) / _MAX_STEPS)
    earlier = levels[:-1]
    stretches = (earlier[start : start + size] for start in range(0, len(earlier), size))
    return [*(max(some, key=lambda level: level.errors) for some in stretches), levels[-1]]


def flow(graph: Graph, name: str) -> Markup:
    """Activities in a column. An arrow that does not lead to the next one goes round the side."""
    common = sorted(graph.activities, key=lambda activity: -graph.activities[activity])
    kept = set(common[:_MAX_NODES])
    rows = {a: row for row, a in enumerate((a for a in graph.activities if a in kept), 1)}
    end, middle = len(rows) + 1, _GRAPH_WIDTH / 2
    edges = {
        (rows[origin] if origin else 0, rows[to] if to else end): (origin, to, count)
        for (origin, to), count in graph.edges.items()
        if all(side is None or side in rows for side in (origin, to))
    }
    most, lanes = max(graph.edges.values()), _lanes(edges)
    head = tag("path.head", d="M0 0L8 4L0 8Z")
    size = {"markerWidth": 8, "markerHeight": 8, "refX": 7, "refY": 4}
    parts = [tag("marker", head, id=name, orient="auto", markerUnits="userSpaceOnUse", **size)]
    labels = []
    for step, (origin, to, count) in edges.items():
        path, x, y = _arrow(*step, end, lanes.get(step))
        told = tag("title", f"{origin or 'start'} → {to or 'end'}: {count:,}")
        weight, tip = 1 + 1.5 * count / most, f"url(#{name})"
        parts.append(tag("path.arrow", told, d=path, stroke_width=weight, marker_end=tip))
        labels.append(tag("text.count", count, x=x, y=y + 4, text_anchor="middle"))
    for row, shape in ((0, "circle.begin"), (end, "circle.finish")):
        parts.append(tag(shape, cx=middle, cy=_centre(row), r=7))
    parts += [_node(activity, graph.activities[activity], row) for activity, row in rows.items()]
    box = f"0 0 {_GRAPH_WIDTH} {_centre(end) + 12}"
    label = f"Directly-follows graph of {len(rows)} activities"
    return tag("svg.flow", parts, labels, viewBox=box, role="img", aria_label=label)


def _centre(row: int) -> int:
    return 12 + row * _ROW


def _lanes(steps: Iterable[tuple[int, int]]) -> dict[tuple[int, int], float]:
    """How far out each bowed arrow goes, from -1 on the left to 1 on the right."""
    lanes: dict[tuple[int, int], int] = {}
    for step in sorted(steps, key=lambda step: abs(step[1] - step[0])):
        if step[1] != step[0] + 1:
            beside = [
                lane
                for other, lane in lanes.items()
                if min(other) <= max(step) and min(step) <= max(other)
            ]
            lanes[step] = min(max([0, *beside]) + 1, min([0, *beside]) - 1, key=abs)
    widest = max([3, *map(abs, lanes.values())])
    return {step: lane / widest for step, lane in lanes.items()}


def _arrow(origin: int, to: int, end: int, lane: float | None) -> tuple[str, float, float]:
    """The path between two rows, and where its count goes."""
    middle, y1, y2 = _GRAPH_WIDTH / 2, _centre(origin), _centre(to)

    def reach(length: int) -> Iterator[float]:
        return (8 if row in (0, end) else length / 2 for row in (origin, to))

    if lane is None:
        below, above = reach(_NODE_HEIGHT)
        return f"M{middle} {y1 + below}V{y2 - above}", middle + 18, (y1 + y2) / 2
    side, down = math.copysign(1, lane), 1 if to > origin else -1
    # Arrows meet a node off its middle, so that those from above and below stay apart.
    y1, y2 = y1 + down * 7 * (origin != 0), y2 - down * 7 * (to != end)
    x1, x2 = (middle + side * half for half in reach(_NODE_WIDTH))
    apex = middle + side * (_NODE_WIDTH / 2 + 8) + lane * 88
    bow = (apex - (x1 + x2) / 8) / 0.75
    return f"M{x1} {y1}C{bow:.0f} {y1} {bow:.0f} {y2} {x2} {y2}", apex, (y1 + y2) / 2


def _node(activity: str, count: int, row: int) -> Markup:
    left, y = (_GRAPH_WIDTH - _NODE_WIDTH) / 2, _centre(row)
    label = activity if len(activity) <= _MAX_LABEL else f"{activity[: _MAX_LABEL - 1]}…"
    return tag(
        f"g.node.{_tone(activity)}",
        tag("title", activity),
        tag("rect", x=left, y=y - _NODE_HEIGHT / 2, width=_NODE_WIDTH, height=_NODE_HEIGHT, rx=6),
        tag("text", label, x=left + 10, y=y + 4),
        tag("text.tick", count, x=left + _NODE_WIDTH - 9, y=y + 4, text_anchor="end"),
    )


def _tone(activity: str) -> str:
    if activity.endswith(("Blocked", "Denied", "Refused")):
        return "bad"
    if activity.endswith(("Detected", "Present", "Unknown", "Waived")):
        return "warn"
    if activity.endswith(("Admitted", "Stop")):
        return "good"
    return "info" if activity == "RepairApplied" else "plain"
