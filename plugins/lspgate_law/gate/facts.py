"""All that a ruling depends on, as plain data."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from lspgate.api import Action
from lspgate.api.actions import Policy
from lspgate.api.law import LawSettings
from lspgate_law.state import RecordedFinding


@dataclass(frozen=True)
class Blockers:
    """What stands against a conversation or a workspace, by the record alone."""

    errors: Sequence[RecordedFinding] = ()
    lapsed: Sequence[RecordedFinding] = ()
    refusals: Sequence[dict[str, Any]] = ()
    blocking_files: Collection[str] = ()
    unknown_reason: str | None = None
    """Why the gate cannot be evaluated, with the way out."""
    damaged: bool = False
    seq: int = -1

    @cached_property
    def andon_errors(self) -> list[RecordedFinding]:
        return [finding for finding in self.errors if finding["andon"]]

    @property
    def andon(self) -> bool:
        return bool(self.andon_errors or self.refusals)


@dataclass(frozen=True)
class GateFacts:
    """Files are as shown."""

    settings: LawSettings
    policy: Policy | None = None
    """Of one of lspgate's own actions. None for a move of an agent or an editor."""
    reader: str | None = None
    """The account's name, if it may only read."""
    model: str | None = None
    files: Sequence[str] = ()
    """Those that the attempt names."""
    shell_actions: Mapping[tuple[str, ...], Action[Any] | None] = field(default_factory=dict)
    """What each `lspgate` on a shell line would run, by its arguments."""

    blockers: Blockers = Blockers()
    shell_files: Sequence[str] = ()
    """Those that a shell line only shows, edits, restores or deletes, with links resolved."""
    refused_stops: Collection[str] = ()
    """The marks of the stops that this author was refused."""
    described_errors: Sequence[str] = ()
    """At a stop, the errors with their source lines."""


def policy_of(action: Action[Any]) -> Policy:
    return action.policy or ("waits" if action.effect == "write" else "open")
