"""What a plugin can be asked to do. Every transport is a projection of these records."""

import asyncio
from collections.abc import Awaitable, Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Annotated, Any, Generic, Literal, Protocol, TypeVar

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from lspgate.api.callers import Caller
from lspgate.api.results import Result

if TYPE_CHECKING:
    from lspgate.api.calls import Call

Effect = Literal["read", "write"]
Policy = Literal["open", "waits", "navigation", "recovery", "human-only"]


@dataclass(frozen=True)
class PathMark:
    """Tells the pipeline that a parameter goes through the path guard."""

    on_host: bool


PlacePath = Annotated[str, Field(min_length=1), PathMark(on_host=False)]
"""A path in the call's place. The handler gets it absolute, resolved and authorized."""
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


@dataclass(frozen=True)
class Action(Generic[P]):
    name: str
    summary: str
    params: type[P]
    handler: Callable[["Call", P], Awaitable[Result]]
    access: Literal["user", "admin"] = "user"
    effect: Effect = "read"
    command: Command | None = None
    tool: bool = False
    """Offered to models over MCP."""
    method: str | None = None
    """Its name as a request to `lspgate lsp`."""
    scoped: bool = True
    """False for one that must work with a broken configuration or an unreachable place.
    Such an action runs on the host with default settings."""
    policy: Policy | None = None
    """How the gate treats it. By default one that reads is `open`, and one that writes `waits`.

    open        Runs whatever the gate's state.
    waits       Denied while the andon is pulled.
    navigation  Asks about code. Under the andon it carries a notice, and strict mode allows it
                only in the files at fault.
    recovery    Changes source files in order to mend them, so it runs under the andon too.
    human-only  Open, but can loosen the gate or change whom it binds. No agent's shell may run it.
    """
    aliases: Sequence[str] = ()
    """Older names, which can be called and are not listed."""
    receipt: Literal["auto", "own", "none"] = "auto"
    """Who records it. `auto`: the law does, if it writes or is denied. `own`: its handler records
    what it writes. `none`: it only passes on another call, which is recorded in its place."""

    def schema(self) -> dict[str, Any]:
        """The parameters' JSON Schema, without what would only cost a model tokens."""
        schema = self.params.model_json_schema()
        for part in (schema, *schema["properties"].values()):
            part.pop("title", None)
            if part.get("default", ...) is None:
                del part["default"]
                given = [kind for kind in part.pop("anyOf", ()) if kind != {"type": "null"}]
                if given:
                    part.update(given[0] if len(given) == 1 else {"anyOf": given})
        schema.pop("description", None)
        return schema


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
