"""The conformance vector: each listed axis is exactly one of admitted, refused and unknown."""

from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any, cast

from lspgate.api import counted
from lspgate.api.law import Admission, AxisStatus
from lspgate_law.state import FIRED, WORKSPACE, RecordedFinding, State

AXES = (
    *("Protocol", "Type", "Fixture", "Documentation", "Release", "Hook"),
    *("Repair", "Receipt", "Security", "Autopoiesis", "Domain"),
)
"""In the order of their bits. Any other name is a custom axis, which has no bit."""
STATUSES: tuple[Admission, ...] = ("admitted", "refused", "unknown")

_WEIGHT = {"admitted": 0, "unknown": 1, "refused": 2}


def merge(evidence: Iterable[AxisStatus]) -> dict[str, AxisStatus]:
    """Each axis's worst status, in the order of the bits. No admission outweighs an unknown."""
    worst: dict[str, AxisStatus] = {}
    for one in evidence:
        known = worst.setdefault(one.axis, one)
        if _WEIGHT[one.status] > _WEIGHT[known.status]:
            worst[one.axis] = one
    order = [*(axis for axis in AXES if axis in worst), *sorted(worst.keys() - set(AXES))]
    return {axis: worst[axis] for axis in order}


def statuses(state: State) -> dict[str, AxisStatus]:
    """The workspace's axes, from recorded state alone."""
    lapsed = {finding["axis"] for finding in state.findings(WORKSPACE, lapsed=True)}
    return merge(
        [
            *by_refusals(state.all_refusals()),
            *by_findings(state.findings(WORKSPACE, FIRED)),
            *(AxisStatus(axis, "unknown", "a file with an error has changed") for axis in lapsed),
            *(AxisStatus(axis, cast(Admission, s), why) for axis, (s, why) in state.basis.items()),
        ]
    )


def by_findings(findings: Iterable[RecordedFinding]) -> list[AxisStatus]:
    errors = Counter(finding["axis"] for finding in findings)
    return [AxisStatus(axis, "refused", counted(count, "error")) for axis, count in errors.items()]


def by_refusals(refusals: Iterable[Mapping[str, Any]]) -> list[AxisStatus]:
    return [
        AxisStatus(found["axis"], "refused", f"refused for {found['file']}: {found['reason']}")
        for found in refusals
    ]


def canonical_axis(axis: str) -> str:
    """A built-in axis in its own spelling, whatever its case; a custom one as it is."""
    return axis.title() if axis.title() in AXES else axis


@dataclass(frozen=True)
class Vector:
    statuses: Mapping[str, AxisStatus]
    strict_mode: bool

    def having(self, status: Admission) -> list[str]:
        return [axis for axis, one in self.statuses.items() if one.status == status]

    @property
    def score(self) -> float | None:
        return len(self.having("admitted")) / len(self.statuses) if self.statuses else None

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
            "reasons": {axis: one.reason for axis, one in self.statuses.items()},
        }

    def rows(self) -> list[str]:
        width = max(map(len, self.statuses), default=0)
        return [f"{s.axis:<{width}}  {s.status:<8}  {s.reason}" for s in self.statuses.values()]

    def summary(self) -> str:
        score = "none" if self.score is None else f"{self.score:.2f}"
        release = "admits" if self.admits_release else "does not admit"
        return f"Score {score}; it {release} a release{' in strict mode' * self.strict_mode}."
