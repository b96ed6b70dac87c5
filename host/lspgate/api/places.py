"""Where files and processes live."""

import asyncio
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Literal, Protocol

from lspgate.api.callers import Account, Caller
from lspgate.api.journal import Journal
from lspgate_paths import PathRules

Kind = Literal["file", "folder", "other"]


class Process(ABC):
    """A running program and all that it starts. None of it outlives the daemon."""

    pid: int | None
    """Its id on the host, if it has one there."""
    stdout: asyncio.StreamReader
    stderr: asyncio.StreamReader

    @abstractmethod
    def write(self, data: bytes) -> None:
        """Queue bytes for its input. Does nothing once that is closed."""

    @abstractmethod
    def end_input(self) -> None: ...

    @abstractmethod
    async def wait(self) -> int:
        """Its exit code. Raises `Failure("unavailable")` when the place was lost instead."""

    @abstractmethod
    async def close(self) -> bool:
        """End the whole tree in bounded time. True once it is confirmed gone; may be repeated."""

    async def release(self) -> None:
        """Clean up after a short command, for which a place may know a cheaper way."""
        await self.close()


@dataclass(frozen=True)
class Completed:
    code: int
    stdout: bytes
    stderr: bytes


class Place(ABC):
    """One account's view of one place. A lost or revoked place raises `Failure` from any method.

    Paths are absolute and in the place's own spelling. Only `admit` authorizes: a path that came
    from a caller or from a server goes through it before it is read or written.
    """

    name: str
    """As given to `--on`."""
    key: str
    """Equal only for the same files and the same run of the place. Servers are keyed by it."""
    rules: PathRules
    root: str
    """The workspace, as the place sees it."""
    directory: str
    """Where the caller's relative paths start."""
    data_folder: str
    """lspgate's own folder there. Installed servers are in its `servers/ID`."""
    on_host: bool = False
    """Its processes see the daemon, and one account's conversations share its servers."""
    searches_markers: bool = True
    """False where the project root is always the boundary."""
    caller_venv: str | None = None
    """The caller's active virtualenv, where the place can see it."""

    @abstractmethod
    async def admit(self, path: str) -> str:
        """The path guard: the file's one true path, or `Failure("not-authorized")`."""

    @abstractmethod
    def boundary(self, path: str) -> str | None:
        """The allowed root that holds an admitted path, if one does."""

    @abstractmethod
    async def real_path(self, path: str) -> str:
        """The path with links resolved."""

    @abstractmethod
    async def kinds(self, paths: Sequence[str]) -> list[Kind | None]:
        """What each path is, following links; None where there is nothing."""

    @abstractmethod
    async def read(self, path: str, limit: int) -> bytes:
        """One version of a regular file of at most `limit` bytes, or `Failure("unreadable")`."""

    @abstractmethod
    async def write(self, path: str, data: bytes | None) -> None:
        """Replace or create a file atomically, keeping its mode; None deletes it.

        Raises `Failure("unwritable")`, also for a read-only file.
        """

    @abstractmethod
    async def journal(self, root: str) -> Journal:
        """The tree's journal, holding every change that finished before this call.

        The same object comes back for as long as its history is unbroken.
        """

    @abstractmethod
    async def which(
        self, names: Sequence[str], first: Sequence[str] = (), last: Sequence[str] = ()
    ) -> dict[str, str]:
        """The programs that exist, sought in `first`, on the place's PATH, then in `last`."""

    @abstractmethod
    async def spawn(
        self,
        argv: Sequence[str],
        cwd: str,
        env: Mapping[str, str] | None = None,
        path: Sequence[str] = (),
    ) -> Process:
        """Start a program with `env` added and `path` ahead of PATH. No shell reads `argv`.

        One that cannot start raises `Failure("server-error")`, or exits with the cause on stderr.
        """

    async def run(
        self,
        argv: Sequence[str],
        cwd: str,
        env: Mapping[str, str] | None = None,
        path: Sequence[str] = (),
        stdin: bytes = b"",
    ) -> Completed:
        """Run a program to its end. Cancelling the call ends the program."""
        process = await self.spawn(argv, cwd, env, path)
        try:
            process.write(stdin)
            process.end_input()
            out, err = await asyncio.gather(process.stdout.read(), process.stderr.read())
            return Completed(await process.wait(), out, err)
        finally:
            await asyncio.shield(process.release())


@dataclass(frozen=True)
class PlaceRequest:
    """An account's wish to work in `KIND` or `KIND:NAME`, which its record allows."""

    name: str | None
    caller: Caller
    account: Account
    workspace: str
    """The workspace on the host, with links resolved."""
    roots: Sequence[str]
    """The host folders that the account may use in this call."""
    recheck: Callable[[], None]
    """Raises `Failure("not-authorized")` once the account has been revoked."""


class PlaceKind(Protocol):
    """Opens the places of one kind. It is asked on every call, so it keeps what is costly."""

    kind: str

    async def open(self, request: PlaceRequest) -> Place: ...
