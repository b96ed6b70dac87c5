"""Who is calling."""

import asyncio
import time
from collections.abc import Awaitable, Callable, Coroutine, Mapping
from dataclasses import dataclass, field
from typing import Any, Literal, TypeVar

T = TypeVar("T")
Role = Literal["reader", "user", "admin"]


def _ignore(_: str) -> None:
    """The default for callers who cannot show progress."""


async def _never() -> bool:
    return False


@dataclass(frozen=True)
class Caller:
    """What a transport knows of a call, before any of it is checked."""

    token: str | None = None
    """None is the daemon's owner. A transport that others can reach always passes a token."""
    directory: str | None = None
    workspace: str | None = None
    on: str = "host"
    conversation: str | None = None
    timeout: float | None = None
    env: Mapping[str, str] = field(default_factory=dict)
    """The caller's PATH, virtualenv and the other variables that a server may inherit."""
    progress: Callable[[str], None] = _ignore
    resolved: str | None = None
    """The workspace of an earlier call, whose links are resolved already."""
    has_left: Callable[[], Awaitable[bool]] = _never
    """For a transport that does not cancel a call as soon as its caller is gone."""


@dataclass(frozen=True)
class Account:
    name: str
    role: Role
    roots: tuple[str, ...] | None = None
    """None for the owner, who may use any workspace."""
    places: tuple[str, ...] | None = None
    """None for the owner, who may use any place."""


@dataclass(eq=False)
class Conversation:
    """One run of a conversation id. Once ended it stays so; the id then names a new one."""

    account: str
    id: str
    ended: bool = False
    used: float = field(default_factory=time.monotonic)
    tasks: set["asyncio.Task[Any]"] = field(default_factory=set)

    def start(self, work: Coroutine[Any, Any, T]) -> "asyncio.Task[T]":
        """Run `work` until it ends or the conversation has ended."""
        task = asyncio.create_task(work)
        self.tasks.add(task)
        task.add_done_callback(self.tasks.discard)
        if self.ended:
            task.cancel()
        return task


@dataclass(frozen=True)
class Scope:
    """Account, conversation, place and working directory. Nothing crosses from one to another."""

    conversation: Conversation
    place: str
    directory: str
