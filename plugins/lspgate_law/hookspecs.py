"""The law's own pluggy hooks. A plugin joins through the entry-point group `lspgate.law`."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field

import pluggy

from lspgate.api import Call
from lspgate_law.conformance import AxisStatus
from lspgate_law.events.kinds import Effect, Event, LawHook

Standing = AxisStatus
"""Its older name."""

__all__ = ["AxisStatus", "Effect", "Event", "LawHook", "Rule", "RuleBook", "Standing", "lawimpl"]

lawspec = pluggy.HookspecMarker("lspgate.law")
lawimpl = pluggy.HookimplMarker("lspgate.law")


@dataclass(frozen=True)
class Rule:
    axis: str
    why: str
    pack_id: str
    fixable: bool = False


@dataclass(frozen=True)
class RuleBook:
    rules: Mapping[str, Rule] = field(default_factory=dict)
    """By code."""
    errors: Sequence[str] = ()
    """For each pack that did not load: its file, the cause and the way out."""


@lawspec
def law_hooks() -> Iterable[LawHook] | None:
    """Pure functions from an event to effects. Asked once."""


@lawspec
def law_rules(call: Call) -> RuleBook | None:
    """The rules behind a source's findings. The gate asks, so it must be quick. May be async."""


@lawspec
def law_standing(call: Call) -> Iterable[AxisStatus] | None:
    """Further evidence on any axis, asked at each gate check. May be async."""
