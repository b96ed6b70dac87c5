"""Where files and processes live."""

import asyncio
import re
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Literal, Protocol

from lspgate.api.callers import Account, Caller
from lspgate.api.journal import Journal
from lspgate.api.results import Failure
from lspgate_paths import PathRules

Kind = Literal["file", "folder", "other"]

# What toolchains need to find themselves. A caller's other variables often hold credentials.
INHERITED = re.compile(
    r"HOME|USER|LOGNAME|LANG|LC_\w+|TZ|TMPDIR|XDG_\w+_(HOME|DIRS)|SSL_CERT_(FILE|DIR)"
    r"|PYENV_\w+|ASDF_\w+|MISE_\w+_DIR|VOLTA_HOME|NVM_DIR|NODE_EXTRA_CA_CERTS|DENO_DIR"
    r"|GO(ROOT|PATH|FLAGS|CACHE|MODCACHE|TOOLCHAIN|PRIVATE|OS|ARCH)|CGO_ENABLED"
    r"|CARGO_HOME|CARGO_TARGET_DIR|RUSTUP_(HOME|TOOLCHAIN)|RUST_SRC_PATH"
    r"|JAVA_HOME|DOTNET_ROOT|GEM_(HOME|PATH)|SDKROOT|DEVELOPER_DIR|CPATH|PKG_CONFIG_PATH"
)

_UNREADABLE = {
    "missing": "does not exist. Check the path.",
    "folder": "is a folder. Name a file in it.",
    "other": "is a pipe, socket or device, not a regular file. Name a source file.",
    "changing": "kept changing while it was read. Ask again once it is saved.",
}


def unreadable(path: str, cause: str) -> Failure:
    """Every place's words for a failed read. `cause` is a key above or the system's message."""
    told = _UNREADABLE.get(cause, f"cannot be read: {cause}. Check the path and its mode.")
    return Failure("unreadable", f"{path} {told}")


def too_large(path: str, size: int, limit: int, way: str | None = None) -> Failure:
    way = way or "Raise `max_file_bytes` under [limits] if it is source code."
    return Failure(
        "unreadable", f"{path} is too large: {size:,} bytes, over the limit of {limit:,}. {way}"
    )


def unwritable(path: str, cause: str | None) -> Failure:
    if "No space left" in (cause or ""):  # A shell's tools give no error number.
        message = f"{path} cannot be written: its disk is full. Free some space and try again."
        return Failure("unwritable", message, full_disk=True)
    return Failure("unwritable", f"{path} cannot be written: {cause}. Fix that and try again.")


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
    cache_folder: str
    """Where lspgate may write what it can make again."""
    on_host: bool = False
    """Its processes see the daemon, and one account's conversations share its servers."""
    installs_on_host: bool = False
    """It sees the host's `data_folder` read-only, so servers are installed through the host."""
    is_replica: bool = False
    """It is a copy of an earlier or imagined tree."""
    searches_markers: bool = True
    """False where the project root is always the boundary."""
    caller_venv: str | None = None
    """The caller's active virtualenv, where the place can see it."""
    venvs: Mapping[str, str] | None = None
    """Each project's Python environment by its folder, where nothing else may choose one."""

    @property
    def shared_folder(self) -> str:
        """The `cache_folder` that also serves the replicas there."""
        return self.cache_folder

    async def variables(self) -> Mapping[str, str]:
        """The user's environment variables there, as far as they are known."""
        return {}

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

    async def move(self, old: str, new: str) -> None:
        """Rename a file or folder with all that belongs to it, making the folders above `new`.

        Raises `Failure("unwritable")`, also where `new` exists.
        """
        raise unwritable(old, f"{self.name} cannot move files")

    async def remove_folder(self, path: str) -> bool:
        """Remove a folder if it is empty, and say whether it was removed."""
        return False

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
