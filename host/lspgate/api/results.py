"""What an action answers."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

Status = Literal["clean", "problems", "ok", "unknown", "refused"]
Severity = Literal["error", "warning", "info", "hint"]
SEVERITIES: tuple[Severity, ...] = ("error", "warning", "info", "hint")

_REFUSALS = ("not-authorized", "gate")
_EXIT_USAGE = 64


@dataclass(frozen=True)
class Diagnostic:
    """One finding. Lines and characters count code points from 1; `file` is as shown."""

    file: str
    line: int
    character: int
    severity: Severity
    code: str
    source: str
    message: str
    end_line: int | None = None
    end_character: int | None = None

    def describe(self, limit: int = 500) -> str:
        """The finding as an agent reads it, with a long message cut short."""
        message = _without_background(self.message.strip())
        if len(message) > limit:
            message = f"{message[:limit]}… ({len(message) - limit:,} more characters)"
        message = "\n    ".join(line.strip() for line in message.splitlines() if line.strip())
        origin = f"{self.source} {self.code}".strip()
        return f"{self.file}:{self.line}:{self.character}: {self.severity}: {message} [{origin}]"

    def rank(self) -> tuple[int, str, int, int]:
        """The sort key that puts errors first, then follows the files."""
        return SEVERITIES.index(self.severity), self.file, self.line, self.character


def _without_background(message: str) -> str:
    """Of the lines that a checker labels `info:`, the first may name the cause, and is kept.

    The others are lectures and lists, such as of every folder that was searched for a module.
    """
    head, *infos = message.split("\ninfo: ")
    cause = [info for info in infos[:1] if not info.endswith(":")]
    return "\n".join([head, *cause]).strip()


@dataclass(frozen=True)
class Location:
    """A name in a file. `source_line` is None outside the allowed roots."""

    file: str
    line: int
    character: int
    source_line: str | None = None
    container: str | None = None
    """The full name of the symbol around it."""


@dataclass(frozen=True)
class Symbol:
    name: str
    kind: str
    file: str
    line: int
    character: int
    children: Sequence["Symbol"] = ()
    source_line: str | None = None
    end_line: int | None = None
    container: str | None = None

    def to_json(self) -> dict[str, Any]:
        return {**vars(self), "children": [child.to_json() for child in self.children]}


@dataclass(frozen=True)
class Result:
    """`text` is for the agent and is capped; the lists are whole. `data` adds JSON keys.

    With `data["offer"]`, a terminal asks its `question`, and a yes calls again with its `params`.
    """

    status: Status = "ok"
    text: str = ""
    reason: str | None = None
    diagnostics: Sequence[Diagnostic] = ()
    locations: Sequence[Location] = ()
    symbols: Sequence[Symbol] = ()
    data: dict[str, Any] = field(default_factory=dict)
    exit: int | None = None
    """The command's exit code, where the status does not imply it."""

    @property
    def failed(self) -> bool:
        return self.status in ("unknown", "refused")

    @property
    def exit_code(self) -> int:
        if self.exit is not None:
            return self.exit
        if self.status == "problems":
            return int(any(found.severity == "error" for found in self.diagnostics))
        if self.reason == "bad-request":
            return _EXIT_USAGE
        return {"unknown": 2, "refused": 3}.get(self.status, 0)

    def to_json(self) -> dict[str, Any]:
        return {
            "status": self.status,
            "reason": self.reason,
            "text": self.text,
            "diagnostics": [vars(found) for found in self.diagnostics],
            "locations": [vars(location) for location in self.locations],
            "symbols": [symbol.to_json() for symbol in self.symbols],
            **self.data,
        }


class Failure(Exception):
    """A call that cannot be answered. The message names the cause and the next step."""

    def __init__(self, reason: str, message: str, **data: Any) -> None:
        super().__init__(message)
        self.reason = reason
        self.message = message
        self.data = data

    def to_result(self) -> Result:
        status: Status = "refused" if self.reason in _REFUSALS else "unknown"
        text = f"{status} ({self.reason}): {self.message}"
        return Result(status, text, self.reason, data=self.data)


def some_of(names: Sequence[str], limit: int = 8) -> str:
    more = f" and {len(names) - limit:,} more" if names[limit:] else ""
    return ", ".join(names[:limit]) + more


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"
