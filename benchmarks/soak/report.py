"""What a run counts and measures."""

from collections import Counter
from dataclasses import dataclass, field
from typing import NamedTuple


class Rest(NamedTuple):
    """The daemon and its state folder, once all conversations have ended."""

    calls: int
    megabytes: float
    descriptors: int
    stored: dict[str, int]
    """The bytes of each part of the state folder."""

    def describe(self, age: str) -> str:
        stored = ", ".join(f"{part} {size // 1024:,}" for part, size in sorted(self.stored.items()))
        held = f"{self.megabytes:.0f} MB, {self.descriptors} descriptors"
        return f"after {self.calls:>6,}: {age} daemon {held}; KiB of {stored}"


@dataclass
class Report:
    calls: Counter[str] = field(default_factory=Counter)
    """By reason, or else by status."""
    judged: Counter[str] = field(default_factory=Counter)
    """The definite answers, by kind."""
    faults: Counter[str] = field(default_factory=Counter)
    problems: list[str] = field(default_factory=list)
    """Wrong answers, lost bytes, hangs, orphans and failures that no fault explains."""
    excuses: Counter[str] = field(default_factory=Counter)
    slowest: float = 0
    young: list[Rest] = field(default_factory=list)
    """Of daemons that have only just started."""
    old: list[Rest] = field(default_factory=list)
    """Of the one daemon that is left to live."""
    chains: list[str] = field(default_factory=list)
