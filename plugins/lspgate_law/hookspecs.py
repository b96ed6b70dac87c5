"""The law's own pluggy hooks. A plugin joins through the entry-point group `lspgate.law`."""

from collections.abc import Iterable

import pluggy

from lspgate.api import Call
from lspgate.api.law import AxisStatus, Effect, Event, Rule, RuleBook
from lspgate_law.state import LawHook

Standing = AxisStatus
"""Its older name."""

__all__ = ["AxisStatus", "Effect", "Event", "LawHook", "Rule", "RuleBook", "Standing", "lawimpl"]

lawspec = pluggy.HookspecMarker("lspgate.law")
lawimpl = pluggy.HookimplMarker("lspgate.law")


@lawspec
def law_hooks() -> Iterable[LawHook] | None:
    """Pure functions from an event to effects. Asked once."""


@lawspec
def law_rules(call: Call) -> RuleBook | None:
    """The rules behind a source's findings. The gate asks, so it must be quick. May be async."""


@lawspec
def law_standing(call: Call) -> Iterable[AxisStatus] | None:
    """Further evidence on any axis, asked at each gate check. May be async."""
