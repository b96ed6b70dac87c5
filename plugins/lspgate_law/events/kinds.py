"""What happens to a law, and what may follow from it."""

import json
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Literal, NamedTuple

from lspgate_law.chain.receipts import PREFIX, compact

if TYPE_CHECKING:
    from lspgate_law.state import State

EffectKind = Literal["register", "clear", "phase", "score", "keep", "forget", "receipt", "activity"]

EVERY_EVENT = "*"
OWN_EVENTS = (
    *("init", "reseal", "flush", "survey", "edit", "denial", "stop", "repair", "lapse"),
    *("law-change", "waiver", "refusal", "lift", "restore", "evidence", "release"),
    *("transition", "propagate", "finding", "action", "rollback"),
)
"""Only the law itself raises these."""
FIRED_EVENTS = ("diagnostic", "clear")
"""`mesh fire` raises these, and any that a plugin's hook declares."""


class Effect(NamedTuple):
    """One step of change. The key is a path into the state, which `State.apply` explains."""

    kind: EffectKind
    key: Sequence[str] = ()
    value: Any = None


@dataclass(frozen=True)
class Event:
    """`facts` become signed evidence and hold no source text. `detail` stays in the log."""

    kind: str
    time: float = 0
    account: str = ""
    conversation: str = ""
    action: str = ""
    outcome: str = "ok"
    content: Mapping[str, str | None] = field(default_factory=dict)
    """The hash of each file concerned; None for one that is gone."""
    facts: Mapping[str, Any] = field(default_factory=dict)
    detail: Mapping[str, Any] = field(default_factory=dict)
    run: str = ""
    """The run of the daemon, or the LSP connection, whose phase applies."""
    andon_prefixes: str = ""
    """A fingerprint of the prefixes in force."""

    def encode(self, effects: Sequence[Effect]) -> str:
        return compact({**vars(self), "effects": effects})


@dataclass(frozen=True, kw_only=True)
class Entry(Event):
    """An event in the log, with what followed from it."""

    seq: int
    receipt_id: str
    effects: Sequence[Effect]

    @classmethod
    def decode(cls, seq: int, hash: bytes, text: str) -> "Entry":
        fields = json.loads(text)
        fields["effects"] = [Effect(*effect) for effect in fields["effects"]]
        return cls(**fields, seq=seq, receipt_id=PREFIX + hash.hex())

    @property
    def activities(self) -> list[str]:
        """Its names in the process log, in order."""
        return [effect.value for effect in self.effects if effect.kind == "activity"]


@dataclass(frozen=True)
class LawHook:
    """A pure function from an event to effects. It sees the effects of the hooks before it."""

    name: str
    events: Sequence[str]
    effects: Sequence[EffectKind]
    """The kinds that it may return."""
    run: Callable[["State", Event], Iterable[Effect]]
    declares: Sequence[str] = ()
    """New types of event that `mesh fire` may raise."""

    def hears(self, kind: str) -> bool:
        return kind in self.events or EVERY_EVENT in self.events
