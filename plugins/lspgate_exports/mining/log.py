"""An object-centric event log, whether it is the law's own or was read from a file."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime

from lspgate_exports.mining.declare import Cases

Value = str | int | float | bool
EPOCH = datetime.fromtimestamp(0, UTC)


@dataclass(slots=True)
class Event:
    id: str
    type: str
    time: datetime
    attributes: Mapping[str, Value]
    related: Mapping[str, str]
    """The qualifier for each object's id."""


@dataclass(slots=True)
class Object:
    type: str
    attributes: list[tuple[str, datetime, Value]] = field(default_factory=list)
    """An attribute stands here once for each value that it has had, oldest first."""


@dataclass(frozen=True)
class Log:
    objects: Mapping[str, Object]
    events: Sequence[Event]
    """In order of time."""

    @property
    def object_types(self) -> list[str]:
        return sorted({found.type for found in self.objects.values()})

    def cases(self, object_type: str) -> Cases:
        """For each object of a type, the activities that it took part in."""
        traces: defaultdict[str, list[str]] = defaultdict(list)
        wanted = {id for id, found in self.objects.items() if found.type == object_type}
        for event in self.events:
            for id in event.related:
                if id in wanted:
                    traces[id].append(event.type)
        return {id: tuple(trace) for id, trace in traces.items()}
