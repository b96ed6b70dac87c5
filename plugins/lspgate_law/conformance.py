"""The conformance vector: each listed axis is exactly one of admitted, refused and unknown."""

from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any, cast

from lspgate.api import counted
from lspgate_law.mesh.state import MESH, WORKSPACE, Fault, State, Status

AXES = (
    *("Protocol", "Type", "Fixture", "Documentation", "Release", "Hook"),
    *("Repair", "Receipt", "Security", "Autopoiesis", "Domain"),
)
"""In the order of their bits. Any other name is a custom axis, which has no bit."""
STATUSES: tuple[Status, ...] = ("admitted", "refused", "unknown")

_WEIGHT = {"admitted": 0, "unknown": 1, "refused": 2}


@dataclass(frozen=True)
class Standing:
    """What one piece of evidence says of one axis."""

    axis: str
    status: Status
    reason: str


def merge(evidence: Iterable[Standing]) -> dict[str, Standing]:
    """Each axis's worst standing, in the order of the bits. No admission outweighs a doubt."""
    worst: dict[str, Standing] = {}
    for standing in evidence:
        known = worst.setdefault(standing.axis, standing)
        if _WEIGHT[standing.status] > _WEIGHT[known.status]:
            worst[standing.axis] = standing
    order = [*(axis for axis in AXES if axis in worst), *sorted(worst.keys() - set(AXES))]
    return {axis: worst[axis] for axis in order}


def standings(state: State) -> dict[str, Standing]:
    """The workspace's axes, from recorded state alone."""
    lapsed = {fault["axis"] for fault in state.faults(WORKSPACE, lapsed=True)}
    return merge(
        [
            *by_refusals(state.all_refusals()),
            *by_faults(state.faults(WORKSPACE, MESH)),
            *(Standing(axis, "unknown", "a file with an error has changed") for axis in lapsed),
            *(Standing(axis, cast(Status, s), why) for axis, (s, why) in state.basis.items()),
        ]
    )


def by_faults(faults: Iterable[Fault]) -> list[Standing]:
    errors = Counter(fault["axis"] for fault in faults)
    return [Standing(axis, "refused", counted(count, "error")) for axis, count in errors.items()]


def by_refusals(refusals: Iterable[Mapping[str, Any]]) -> list[Standing]:
    return [
        Standing(found["axis"], "refused", f"refused for {found['file']}: {found['reason']}")
        for found in refusals
    ]


def spelled(axis: str) -> str:
    """A built-in axis in its own spelling, whatever its case; a custom one as it is."""
    return axis.title() if axis.title() in AXES else axis


@dataclass(frozen=True)
class Vector:
    standings: Mapping[str, Standing]
    strict_mode: bool

    def having(self, status: Status) -> list[str]:
        return [axis for axis, standing in self.standings.items() if standing.status == status]

    @property
    def score(self) -> float | None:
        return len(self.having("admitted")) / len(self.standings) if self.standings else None

    @property
    def admits_release(self) -> bool:
        return not self.having("refused") and not (self.strict_mode and self.having("unknown"))

    def to_json(self) -> dict[str, Any]:
        lists = {status: self.having(status) for status in STATUSES}
        bits = {
            f"{status}_bits": sum(1 << AXES.index(axis) for axis in axes if axis in AXES)
            for status, axes in lists.items()
        }
        return {
            **{str(status): axes for status, axes in lists.items()},
            **bits,
            "strict_mode": self.strict_mode,
            "score": self.score,
            "admits_release": self.admits_release,
            "reasons": {axis: standing.reason for axis, standing in self.standings.items()},
        }

    def rows(self) -> list[str]:
        width = max(map(len, self.standings), default=0)
        return [f"{s.axis:<{width}}  {s.status:<8}  {s.reason}" for s in self.standings.values()]

    def summary(self) -> str:
        score = "none" if self.score is None else f"{self.score:.2f}"
        release = "admits" if self.admits_release else "does not admit"
        return f"Score {score}; it {release} a release{' in strict mode' * self.strict_mode}."
