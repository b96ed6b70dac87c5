"""The JSON text that a receipt signs."""

from collections.abc import Sequence
from datetime import UTC, datetime
from typing import Any

from lspgate.api.law import Effect, Event
from lspgate_law.chain.ledger import entry_seal
from lspgate_law.hashing import compact


def iso(time: float) -> str:
    return datetime.fromtimestamp(time, UTC).isoformat(timespec="microseconds")[:-6] + "Z"


def evidence_of(event: Event, phase: str, effects: Sequence[Effect], entry: str) -> str:
    """`phase` is the one before the event, and `entry` the event as the log holds it."""
    evidence: dict[str, Any] = {
        "time": iso(event.time),
        "account": event.account,
        "conversation": event.conversation,
        "event": event.kind,
        "action": event.action,
        "outcome": event.outcome,
        "phase_before": phase,
    }
    # What the law states of an event comes first, and nothing later can overwrite it.
    added = [effect.value for effect in reversed(effects) if effect.kind == "receipt"]
    hashes = {"content": event.content, "andon_prefixes": event.andon_prefixes}
    for more in (*added[:1], hashes, event.facts, *added[1:]):
        evidence |= {key: value for key, value in more.items() if key not in evidence}
    evidence.pop("entry_hash", None)
    return f"{compact(evidence)[:-1]},{entry_seal(entry)}"
