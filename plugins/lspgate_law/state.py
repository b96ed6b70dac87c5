"""The live state of one law: a view of the log, which replaying its effects rebuilds."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, NotRequired, TypedDict

from lspgate.api import Severity
from lspgate.api.law import Admission, Effect, EffectKind, Event

PHASES = ("uninitialized", "initializing", "initialized", "shut-down", "exited")
EVERY_EVENT = "*"
WORKSPACE = "workspace"
"""The owner of all that counts against the workspace, whoever brought it in."""
FIRED = "mesh"
"""The owner of findings that `mesh fire` registered. No checker can confirm them."""

_TABLE_OF = {"register": "charges", "clear": "charges", "phase": "phases", "score": "axes"}


class RecordedFinding(TypedDict):
    """A finding as the law keeps it."""

    file: str
    line: int
    character: int
    end_line: int | None
    end_character: int | None
    severity: Severity
    code: str
    source: str
    message: str
    server_id: str
    axis: str
    andon: bool
    fixable: bool
    ruled: bool
    """It comes from a source that needs no server, such as a rule pack."""
    lapsed: NotRequired[bool]
    """Its file changed unchecked. It blocks nothing until a verdict confirms it."""
    rivals: NotRequired[int]
    """How many with this code in the file were not the owner's."""


class FileFindings(TypedDict):
    """The errors that count against one owner in one version of one file."""

    digest: str | None
    faults: list[RecordedFinding]
    causes: NotRequired[list[str]]
    """The changed files behind errors in a file that was not itself changed."""


@dataclass
class State:
    """Plain JSON throughout. Once others can see a state it stays as it is: see `fork`."""

    charges: dict[str, dict[str, FileFindings]] = field(default_factory=dict)
    """By owner, then by file. An owner is `WORKSPACE`, `FIRED` or a conversation."""
    phases: dict[str, str] = field(default_factory=dict)
    """By run of the daemon or LSP connection."""
    axes: dict[str, Admission] = field(default_factory=dict)
    """The vector after the last event."""
    basis: dict[str, list[str]] = field(default_factory=dict)
    """Each listed axis's status and reason at the last gate check, findings aside."""
    seen: dict[str, dict[str, Any]] = field(default_factory=dict)
    """The last verdict event of each file."""
    waivers: dict[str, dict[str, dict[str, Any]]] = field(default_factory=dict)
    """By file, then by code."""
    refusals: dict[str, dict[str, dict[str, Any]]] = field(default_factory=dict)
    """By file, then by axis."""
    inherited: dict[str, dict[str, dict[str, Any]]] = field(default_factory=dict)
    """What `mesh propagate` carried, by dependent, then by source."""
    evidence: dict[str, dict[str, Any]] = field(default_factory=dict)
    """The last run of each axis's command."""
    stops: dict[str, list[str]] = field(default_factory=dict)
    """The sets of findings for which each conversation was refused a stop."""
    law_files: dict[str, str] = field(default_factory=dict)
    notes: dict[str, Any] = field(default_factory=dict)
    """The mark of the last gate check, and whatever a plugin's hooks keep."""

    _own: dict[int, dict[str, Any]] = field(
        default_factory=dict, init=False, repr=False, compare=False
    )
    """The tables that no other state shares, by their `id`."""

    def tables(self) -> dict[str, Any]:
        return {name: table for name, table in vars(self).items() if name != "_own"}

    def fork(self) -> "State":
        """A state to apply effects to. It copies a table when it first changes it."""
        return State(**self.tables())

    def apply(self, effect: Effect) -> None:
        """`keep` and `forget` name their table first in the key; other kinds imply theirs."""
        if effect.kind in ("receipt", "activity"):
            return
        implied = [_TABLE_OF[effect.kind]] if effect.kind in _TABLE_OF else []
        name, *path = *implied, *effect.key
        value = None if effect.kind in ("clear", "forget") else effect.value
        vars(self)[name] = self._with(vars(self)[name], path, value)

    def phase(self, run: str) -> str:
        """First use initializes, so a run that has not moved is initialized."""
        return self.phases.get(run, "initialized")

    def is_waived(self, file: str, code: str, digest: str | None) -> bool:
        waiver = self.waivers.get(file, {}).get(code)
        return waiver is not None and waiver["digest"] == digest

    def findings(self, *owners: str, lapsed: bool = False) -> Iterator[RecordedFinding]:
        """What counts against these owners now, or else what has lapsed."""
        for owner in owners:
            for file, held in self.charges.get(owner, {}).items():
                for finding in held["faults"]:
                    waived = self.is_waived(file, finding["code"], held["digest"])
                    if not waived and finding.get("lapsed", False) == lapsed:
                        yield finding

    def all_refusals(self) -> list[dict[str, Any]]:
        return [refusal for axes in self.refusals.values() for refusal in axes.values()]

    @property
    def andon(self) -> bool:
        return bool(self.refusals) or any(f["andon"] for f in self.findings(WORKSPACE, FIRED))

    def _with(self, table: dict[str, Any], path: list[str], value: Any) -> dict[str, Any]:
        """Set a value, or with None remove it along with the tables that this leaves empty."""
        if id(table) not in self._own:
            table = {**table}
            self._own[id(table)] = table
        first, *rest = path
        if rest:
            value = self._with(table.get(first, {}), rest, value) or None
        if value is None:
            self._own.pop(id(table.pop(first, None)), None)
        else:
            table[first] = value
        return table


@dataclass(frozen=True)
class LawHook:
    """A pure function from an event to effects. It sees the effects of the hooks before it."""

    name: str
    events: Sequence[str]
    effects: Sequence[EffectKind]
    """The kinds that it may return."""
    run: Callable[[State, Event], Iterable[Effect]]
    declares: Sequence[str] = ()
    """New types of event that `mesh fire` may raise."""

    def hears(self, kind: str) -> bool:
        return kind in self.events or EVERY_EVENT in self.events


def conversation_owner(account: str, conversation: str) -> str:
    return f"{account}/{conversation}"
