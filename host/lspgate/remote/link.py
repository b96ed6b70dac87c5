"""One connection to a container or a computer, and the processes that live on it.

The first helper is the watchdog. It gets a heartbeat, and ends every process of this link when the
beat stops or its input ends. A second helper serves files, so a slow disk delays no beat.
A third watches them, where it can run.
"""

import asyncio
import itertools
import secrets
from collections.abc import Awaitable, Callable, Coroutine, Mapping, Sequence
from contextlib import suppress
from typing import Any, Protocol, Self, TypeVar

from lspgate.api import Failure, Process
from lspgate.api.place_settings import PlaceSettings
from lspgate.remote.dialect import Dialect, Lease
from lspgate.remote.helper import Helper, as_json, as_text, last_words, read_through
from lspgate.remote.process import RemoteProcess
from lspgate.remote.trees import WATCHER, Trees
from lspgate_paths import POSIX

T = TypeVar("T")
_LAUNCH_SECONDS = 30


class Transport(Protocol):
    dialect: Dialect

    async def open(self) -> Process:
        """A new channel that runs the dialect's fixed command."""

    def abort(self) -> None:
        """Drop the connection, if there is one beyond the channels."""


class Link:
    """Once lost it stays so. A later call makes a new one."""

    watchdog: Helper
    files: Helper
    trees: Trees
    generation: str
    """Differs for each run of the system or container."""
    home: str
    data_folder: str
    """Empty where the home folder cannot be written."""
    shell: str
    search_path: list[str]

    def __init__(self, name: str, transport: Transport, settings: PlaceSettings) -> None:
        self.name = name
        self.dialect = transport.dialect
        self.env: dict[str, str] = {}
        self.variables: dict[str, str] | None = None
        """Those that its programs get, once somebody has asked."""
        self.processes: set[RemoteProcess] = set()
        self.successor: Callable[[], Awaitable[Link | None]] | None = None
        """Gives the link through which to confirm a clean-up once this one is lost."""
        self._transport = transport
        self._settings = settings
        self._mark = f"lspgate-{secrets.token_hex(8)}."
        self._numbers = itertools.count()
        self._watchdog: tuple[str, int] | None = None
        self._helpers: list[Helper] = []
        self._tasks: set[asyncio.Task[Any]] = set()

    async def connect(self) -> Self:
        """Start the watchdog alone, through which a caller can check who is at the other end."""
        try:
            lease = Lease(f"{self._mark}watchdog.", None)
            channel, pid = await self._start(lease, self.dialect.helper(lease))
        except BaseException:
            self._transport.abort()
            raise
        self._watchdog = lease.mark, pid
        self.watchdog = self._helper(channel)
        self._life = asyncio.create_task(self._live())
        try:
            facts = as_text(await self.watchdog.ask("hello", patience=_LAUNCH_SECONDS))
            missing, *rest = facts.split("\0")
            self.generation, self.home, self.data_folder, self.shell, path = rest
            if missing:
                raise Failure("unavailable", f"{self.name} lacks {missing.strip()}. Install that.")
        except BaseException:
            await self.close()
            raise
        self.search_path = path.splitlines()
        return self

    async def folder(self, given: str) -> str:
        """The real path of a folder that must exist. A relative one starts at the home folder."""
        path = self.dialect.rules.join(self.home or "/", given)
        asked = self.watchdog.ask("kinds", path), self.watchdog.ask("real", path)
        kind, real = await asyncio.gather(*asked)
        if kind != b"d":
            message = f"{path} is no folder on {self.name}. Name the project's folder with --dir."
            raise Failure("unavailable", message)
        return self.dialect.rules.join(as_text(real))

    async def serve_files(self, project: str) -> None:
        await self.folder(project)
        process = await self._launch(self.dialect.helper)
        self.processes.remove(process)  # It is part of the link, and no reason to keep that open.
        self.files = self._helper(process.channel)
        self.trees = Trees(self.files, self.dialect.rules, self._start_watcher)

    async def _start_watcher(self) -> Helper | None:
        """Unlike the other helpers, it may be lost alone."""
        if self.dialect.rules is not POSIX or self._settings.watch == "scan":
            return None
        try:
            process = await self._launch(
                lambda lease: self.dialect.program(lease, WATCHER, "/", {}, self.search_path)
            )
        except Failure:
            return None
        self.processes.remove(process)
        helper = Helper(process.channel, as_json, self.name)
        self._helpers.append(helper)
        self.background(self._clear_after(helper, process))
        return helper

    async def _clear_after(self, helper: Helper, process: Process) -> None:
        await asyncio.shield(helper.lost)
        with suppress(Failure):
            await self.watchdog.ask("beat")  # If the whole link is lost, the lease ends it.
            await process.close()

    async def spawn(
        self, argv: Sequence[str], cwd: str, env: Mapping[str, str], path: Sequence[str]
    ) -> Process:
        env, path = {**self.env, **env}, [*path, *self.search_path]
        return await self._launch(lambda lease: self.dialect.program(lease, argv, cwd, env, path))

    @property
    def is_lost(self) -> bool:
        return self.watchdog.lost.done()

    def background(self, work: Coroutine[Any, Any, T]) -> "asyncio.Task[T]":
        task = asyncio.create_task(work)
        self._tasks.add(task)
        task.add_done_callback(self._tasks.discard)
        return task

    async def close(self, cause: str = "the connection was closed") -> None:
        """End its processes, with confirmation while that can be had, and then the link."""
        self.successor = None
        with suppress(TimeoutError):
            async with asyncio.timeout(3):
                await asyncio.gather(*(process.close() for process in list(self.processes)))
        self.watchdog.lose(cause)
        await asyncio.shield(self._life)

    def _helper(self, process: Process) -> Helper:
        helper = Helper(process, self.dialect.request, self.name)
        self._helpers.append(helper)
        helper.lost.add_done_callback(lambda lost: self.watchdog.lose(lost.result()))
        return helper

    async def _live(self) -> None:
        """Beat until the watchdog is lost, then let go of everything."""
        seconds = self._settings.lease_seconds
        self.watchdog.tell("keep", f"{self._mark}p", str(seconds))
        with suppress(Failure):
            while not self.is_lost:
                await asyncio.wait([self.watchdog.lost], timeout=seconds / 8)
                await self.watchdog.ask("beat", patience=seconds / 2)
        for helper in self._helpers:
            helper.lose(self.watchdog.lost.result())
            helper.process.end_input()
        channels = [helper.process for helper in self._helpers]
        channels += [process.channel for process in self.processes]
        await asyncio.gather(*(channel.close() for channel in channels))
        self._transport.abort()

    async def _launch(self, opening: Callable[[Lease], bytes]) -> RemoteProcess:
        self.watchdog.check()
        lease = Lease(f"{self._mark}p{next(self._numbers)}.", self._watchdog)
        starting = self.background(self._adopt(lease, opening(lease)))
        try:
            return await asyncio.shield(starting)
        except asyncio.CancelledError:
            self.background(_abandon(starting))
            raise

    async def _adopt(self, lease: Lease, opening: bytes) -> RemoteProcess:
        channel, pid = await self._start(lease, opening)
        if self.is_lost:
            await channel.close()
            self.watchdog.check()
        self.watchdog.tell("hold", str(pid))
        process = RemoteProcess(self, channel, lease.mark, pid)
        self.processes.add(process)
        return process

    async def _start(self, lease: Lease, opening: bytes) -> tuple[Process, int]:
        """A channel whose next byte is its program's own. A login script's banner is skipped."""
        channel = None
        try:
            async with asyncio.timeout(_LAUNCH_SECONDS):
                channel = await self._transport.open()
                channel.write(opening)
                try:
                    await read_through(channel.stdout, lease.mark.encode())
                    return channel, int(await channel.stdout.readline())
                except (EOFError, ValueError):
                    cause = await last_words(channel) or "the connection ended"
        except TimeoutError:
            cause = f"no answer for {_LAUNCH_SECONDS} s"
        except asyncio.CancelledError:
            if channel is not None:
                self.background(channel.close())
            raise
        if channel is not None:
            await channel.close()
        raise Failure(
            "unavailable",
            f"{self.name} could not run a command: {cause}. Check that it is running.",
        )


async def _abandon(starting: Awaitable[Process]) -> None:
    with suppress(Failure):
        await (await starting).close()
