"""What an action is declared with, and what the gate sees of it."""

import asyncio
from collections.abc import Awaitable, Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Annotated, Any, Generic, Literal, Protocol, TypeVar

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from lspgate.api.callers import Caller
from lspgate.api.results import Result

Effect = Literal["read", "write"]
Policy = Literal["open", "waits", "navigation", "recovery", "human-only"]


@dataclass(frozen=True)
class PathMark:
    """Tells the pipeline that a parameter goes through the path guard."""

    on_host: bool
    follows: bool = True


PlacePath = Annotated[str, Field(min_length=1), PathMark(on_host=False)]
"""A path in the call's place. The handler gets it absolute, resolved and authorized."""
PlaceEntry = Annotated[str, Field(min_length=1), PathMark(on_host=False, follows=False)]
"""The same, but where its last name is a link, the handler gets that link."""
PlacePaths = Annotated[list[str], PathMark(on_host=False)]
HostPath = Annotated[str, Field(min_length=1), PathMark(on_host=True)]
"""The same for a file of the caller's on the host, such as `-o FILE`, whatever the place."""


class Params(BaseModel):
    """An action's parameters. Field descriptions become `--help` and the tool's schema."""

    model_config = ConfigDict(extra="forbid", frozen=True, defer_build=True)


P = TypeVar("P", bound=Params)


@dataclass(frozen=True)
class Command:
    """An action's form on the command line. Parameters that are not positional become flags."""

    words: str
    positional: Sequence[str] = ()
    flags: Mapping[str, Sequence[str]] = field(default_factory=dict)
    """Spellings other than `--the-field-name`, by field."""
    rewrite: Callable[[dict[str, Any]], dict[str, Any]] | None = None
    """Turns parsed arguments into parameters, where a shorthand makes them differ."""
    examples: Sequence[str] = ()
    everyday: bool = False
    """Listed by `lspgate --help`, and not only by `--help --all`."""
    stdin: Sequence[str] = ()
    """The text fields whose flag takes no value, and reads standard input instead."""


STANDARD_INPUT = object()
"""Among parsed arguments it stands for that text, which is read after `Command.rewrite`."""


class Terminal(Protocol):
    """The standard streams of the command that runs."""

    stdin: asyncio.StreamReader
    """Ends when the command's input ends or the command goes away."""

    def write(self, data: bytes) -> None:
        """Like `out`, without waiting for the command to take it."""

    async def out(self, data: bytes) -> None: ...

    async def err(self, data: bytes) -> None: ...


@dataclass(frozen=True)
class StreamCommand(Generic[P]):
    """A command that speaks a protocol and calls actions for its peer. It returns an exit code."""

    command: Command
    summary: str
    params: type[P]
    handler: Callable[[Caller, P, Terminal], Awaitable[int]]
    relay: Literal["bytes", "direct", "mcp", "none"] = "bytes"
    """How the command passes its input on: as it comes, as MCP messages, or not at all.

    `direct` is `bytes` without the detour: the daemon gets the pipes themselves where it can.
    """


@dataclass(frozen=True)
class Attempt:
    """Something that the gate may deny: one of lspgate's actions, or an agent's own move."""

    kind: Literal["action", "read", "edit", "shell", "other", "stop"]
    name: str
    """The action's name, or the agent's name for its tool."""
    effect: Effect = "read"
    paths: Sequence[str] = ()
    params: Params | None = None
    command: str | None = None
    """The text of a shell command."""
    model: str | None = None
    agent: str | None = None
    """The subagent that makes it, if it is not the conversation itself."""
    unchecked: Sequence[str] = ()
    """At a stop: what could not be checked of the agent's changes, and why."""
    is_reviewed: bool = True
    """False for a stop whose check failed outright, so that it confirms nothing on record."""


@dataclass(frozen=True)
class Denial:
    """A gate's no. The message says what to fix; `data` adds keys to the result."""

    message: str
    data: Mapping[str, Any] = field(default_factory=dict)


@dataclass(frozen=True)
class Notice:
    """Something that a gate lets pass but wants said."""

    message: str


Ruling = Denial | Notice | None
Amend = Callable[[Ruling], Ruling]


@dataclass
class Run:
    """An attempt that the gate has let pass."""

    notice: Notice | None
    result: Result = field(default_factory=Result)
    """What will be recorded of it."""


def explain(error: ValidationError, noun: str, prefix: Sequence[str] = ()) -> str:
    """Pydantic's complaints in one line, each naming its parameter or key."""
    complaints = []
    for problem in error.errors()[:5]:
        name = ".".join(map(str, (*prefix, *problem["loc"])))
        message = problem["msg"].removeprefix("Value error, ")
        if problem["type"] == "extra_forbidden":
            complaints.append(f"unknown {noun} `{name}`")
        elif problem["type"] == "missing":
            complaints.append(f"the {noun} `{name}` is missing")
        else:
            complaints.append(f"`{name}`: {message}" if name else message)
    return "; ".join(complaints)
