"""Declare models, and how well a log's cases agree with one."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any

from lspgate_exports.mining.templates import BROKEN, TEMPLATES

Trace = tuple[str, ...]
Cases = Mapping[str, Trace]
_State = tuple[str, ...]


@dataclass(frozen=True)
class Constraint:
    """A template with its activities. Where `a` or `b` names several, any of them counts."""

    template: str
    a: tuple[str, ...]
    b: tuple[str, ...] = ()

    def __str__(self) -> str:
        return f"{self.template}({', '.join('|'.join(side) for side in (self.a, self.b) if side)})"

    @property
    def sentence(self) -> str:
        sentence = TEMPLATES[self.template].sentence
        return sentence.format(a=" or ".join(self.a), b=" or ".join(self.b))

    def step(self, state: str, activity: str) -> str:
        if state == BROKEN:
            return BROKEN
        return TEMPLATES[self.template].step(state, activity in self.a, activity in self.b)

    def holds_in(self, state: str) -> bool:
        return state in TEMPLATES[self.template].holds_in


@dataclass(frozen=True)
class Model:
    name: str
    case: str
    """The type of object whose events form one case."""
    constraints: tuple[Constraint, ...]
    about: str = ""

    @property
    def activities(self) -> set[str]:
        return {name for each in self.constraints for name in (*each.a, *each.b)}


@dataclass(frozen=True)
class Variant:
    """The cases that went the same way."""

    trace: Trace
    cases: Sequence[str]
    violated: Sequence[Constraint]


@dataclass(frozen=True)
class Replay:
    """A model's answer to a log. Commonest variants come first."""

    model: Model
    variants: Sequence[Variant]
    precision: float | None

    @property
    def case_count(self) -> int:
        return sum(len(variant.cases) for variant in self.variants)

    @property
    def violations(self) -> dict[Constraint, list[str]]:
        """The cases that break each constraint, in the model's order."""
        found: dict[Constraint, list[str]] = {each: [] for each in self.model.constraints}
        for variant in self.variants:
            for constraint in variant.violated:
                found[constraint] += variant.cases
        return {constraint: cases for constraint, cases in found.items() if cases}

    @property
    def fitness(self) -> float | None:
        """The share of all pairs of a case and a constraint in which the constraint holds."""
        checks = self.case_count * len(self.model.constraints)
        broken = sum(len(variant.cases) * len(variant.violated) for variant in self.variants)
        return 1 - broken / checks if checks else None

    def to_json(self) -> dict[str, Any]:
        return {
            "model": self.model.name,
            "case_type": self.model.case,
            "cases": self.case_count,
            "constraints": [str(constraint) for constraint in self.model.constraints],
            "fitness": self.fitness,
            "precision": self.precision,
            "violations": [
                {"model": self.model.name, "constraint": str(constraint), "case": case}
                for constraint, cases in self.violations.items()
                for case in cases
            ],
        }


def replay(model: Model, cases: Cases) -> Replay:
    groups: defaultdict[Trace, list[str]] = defaultdict(list)
    for case, trace in cases.items():
        groups[trace].append(case)

    @cache
    def step(state: _State, activity: str) -> _State:
        pairs = zip(model.constraints, state, strict=True)
        return tuple(constraint.step(own, activity) for constraint, own in pairs)

    def violated(state: _State) -> list[Constraint]:
        pairs = zip(model.constraints, state, strict=True)
        return [constraint for constraint, own in pairs if not constraint.holds_in(own)]

    variants = []
    visits: Counter[_State] = Counter()
    taken: defaultdict[_State, set[str | None]] = defaultdict(set)
    for trace, members in groups.items():
        states: list[_State] = [("start",) * len(model.constraints)]
        for activity in trace:
            states.append(step(states[-1], activity))
        variants.append(Variant(trace, members, violated(states[-1])))
        if not variants[-1].violated:
            for state, move in zip(states, (*trace, None), strict=True):  # None ends the case.
                visits[state] += len(members)
                taken[state].add(move)

    # Precision: of the moves that the model leaves open along the way, the share ever taken.
    named = model.activities
    others = {activity for trace in groups for activity in trace} - named
    used = allowed = 0
    for state, count in visits.items():
        moves = sum(BROKEN not in step(state, activity) for activity in named)
        if others and BROKEN not in step(state, next(iter(others))):
            moves += len(others)  # A model cannot tell apart what it does not name.
        allowed += count * (moves + (not violated(state)))
        used += count * len(taken[state])
    variants.sort(key=lambda variant: -len(variant.cases))
    return Replay(model, variants, used / allowed if allowed else None)
