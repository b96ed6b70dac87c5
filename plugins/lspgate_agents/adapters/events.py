"""What an agent says and hears, in no vendor's terms."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal

Phase = Literal["start", "before", "after", "stop", "end"]
ToolKind = Literal["read", "edit", "shell", "other"]


@dataclass(frozen=True)
class Tool:
    id: str
    """The same in the hook before it and the hook after it."""
    name: str
    kind: ToolKind
    writes: bool
    """It is known to change something."""
    paths: Sequence[str] = ()
    """The files that it names, absolute or from the event's directory."""
    command: str | None = None
    failed: bool = False
    """The hook after it says that it failed. Not every agent tells, and it may have written."""
    own: tuple[str, Mapping[str, Any]] | None = None
    """For one of lspgate's own tools, its name and arguments."""

    @property
    def may_write(self) -> bool:
        return self.writes or self.kind == "other"


@dataclass(frozen=True)
class Event:
    name: str = ""
    phase: Phase | None = None
    conversation: str | None = None
    directory: str | None = None
    projects: Sequence[str] = ()
    """The folders that the agent was opened in, where it tells them."""
    model: str | None = None
    tool: Tool | None = None
    loops: int = 0
    """How many refused stops led to this one, at least."""
    abandoned: bool = False
    """The turn was cut short by the person or by an error, and must not be resumed."""
    fault: str | None = None
    """What is wrong with the payload. The other fields hold what could still be read."""
    agent: str | None = None
    """The subagent whose hook this is. Its conversation is its parent's."""
    running: Sequence[str] | None = None
    """At a stop, the subagents that still run. None where the payload does not tell them all."""


@dataclass(frozen=True)
class Reply:
    """Before a tool and at a stop, an agent shows its model nothing but a refusal."""

    to_model: str = ""
    to_person: str = ""
    refuse: bool = False
