"""What the law shares with the plugins that feed it and read it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple, Protocol

from lspgate.api.config import Section, Table
from lspgate.api.globs import matcher
from lspgate.api.results import Failure, Severity

Admission = Literal["admitted", "refused", "unknown"]
EffectKind = Literal["register", "clear", "phase", "score", "keep", "forget", "receipt", "activity"]


class LawSettings(Table):
    judge: Literal["changes", "all"] = "changes"
    strict: bool = False
    andon: Literal["deny", "report"] = "deny"
    exclude: list[str] = []
    axes: list[str] = ["Protocol", "Type", "Receipt", "Security", "Domain"]
    andon_code_prefixes: list[str] = ["ANTI-LLM-", "WASM4PM-", "GGEN-"]
    forbidden: list[str] = []
    version_scheme: Literal["semver", "calver"] | None = None
    read_only_models: list[str] = []
    severity: dict[str, Severity] = {}
    evidence: dict[str, list[str]] = {}

    def excludes(self, file: str) -> bool:
        try:
            return matcher(tuple(self.exclude))(file)
        except ValueError as error:
            message = f"`exclude` under [law] has a bad pattern ({error}). Fix it and ask again."
            raise Failure("bad-config", message) from error


def _without_evidence(table: dict[str, Any]) -> dict[str, Any]:
    return {key: value for key, value in table.items() if key != "evidence"}


LAW = Section("law", LawSettings, without_programs=_without_evidence)


@dataclass(frozen=True)
class AxisStatus:
    """What one piece of evidence says of one axis."""

    axis: str
    status: Admission
    reason: str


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


class Effect(NamedTuple):
    """One change of the law's state. The key is a path into it."""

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


@dataclass(frozen=True, kw_only=True)
class Entry(Event):
    """An event in the log, with what followed from it."""

    seq: int
    receipt_id: str
    effects: Sequence[Effect]


class Receipts(Protocol):
    """The chain of one call's workspace. If it cannot be used, `Failure` names the way out."""

    async def record(self, kind: str, **fields: Any) -> Entry:
        """Sign and store an `Event` with these fields, in the caller's name."""

    async def last_seq(self, writable: bool = False) -> int:
        """Raises for a damaged chain, and with `writable` unless a receipt could be written now."""

    async def entries(
        self, since: int = -1, until: int | None = None, kinds: Sequence[str] = ()
    ) -> list[Entry]:
        """Those after `since`, oldest first. Of a damaged chain, those that can be read."""

    async def entry(self, receipt_id: str) -> Entry | None:
        """By its id, or by a start of it that has eight digits or more and fits no other."""

    async def public_key(self) -> str: ...

    async def export(self) -> dict[str, Any]:
        """The whole chain, as `receipt export` prints it."""

    async def seal(self, parts: Mapping[str, Any]) -> dict[str, Any]:
        """A signed bundle of these parts, which include those of an `export`."""

    async def tests_passed(self) -> bool:
        """Whether the Fixture command passed on the present content, Markdown aside."""

    def why_forged(self, block: str) -> str | None:
        """None if a text that `receipt show` is said to have printed is sound."""
