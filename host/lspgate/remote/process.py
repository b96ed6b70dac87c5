"""A program in a container or on a computer."""

import asyncio
from collections.abc import Awaitable, Callable, Coroutine
from contextlib import suppress
from typing import Any, Protocol, TypeVar

from lspgate.api import Failure, Process
from lspgate.remote.helper import Helper, unavailable

T = TypeVar("T")

_SWEEPS = (("TERM", 0.02), ("0", 0.1), ("0", 0.3), ("KILL", 0.05), ("KILL", 0.5), ("KILL", 1.0))
"""Signals, each with the seconds until the next look."""


class Owner(Protocol):
    """What a process needs of the `Link` that started it."""

    name: str
    generation: str
    watchdog: Helper
    processes: set["RemoteProcess"]

    @property
    def is_lost(self) -> bool: ...

    @property
    def successor(self) -> Callable[[], Awaitable["Owner | None"]] | None: ...

    def background(self, work: Coroutine[Any, Any, T]) -> "asyncio.Task[T]": ...


class RemoteProcess(Process):
    """Closing a channel does not end its program, so the watchdog does that and confirms it."""

    pid = None

    def __init__(self, link: Owner, channel: Process, mark: str, group: int) -> None:
        self.stdout, self.stderr, self.channel = channel.stdout, channel.stderr, channel
        self._link = link
        self._mark = mark
        self._group = group
        self._gone = False
        self._exit = link.background(self._await_exit())

    def write(self, data: bytes) -> None:
        self.channel.write(data)

    def end_input(self) -> None:
        self.channel.end_input()

    async def wait(self) -> int:
        code = await asyncio.shield(self._exit)
        if code is None:
            lost = self._link.watchdog.lost
            raise unavailable(self._link.name, lost.result() if lost.done() else "a channel broke")
        return code

    async def _await_exit(self) -> int | None:
        with suppress(Failure):
            code = await self.channel.wait()
            if code:  # An engine reports a container that died as if the program had failed.
                await self._link.watchdog.ask("beat")
            return code
        return None

    async def close(self) -> bool:
        if not self._gone:
            self.end_input()
            with suppress(Failure, TimeoutError):
                async with asyncio.timeout(8):
                    self._gone = await self._end_tree()
        if self._gone:
            await asyncio.wait([self._exit], timeout=1)
            await self.channel.close()
            self._link.processes.discard(self)
        return self._gone

    async def release(self) -> None:
        if self._exit.done() and not self._link.is_lost:
            self._link.background(self.close())
        elif not self._link.is_lost:
            await self.close()

    async def _end_tree(self) -> bool:
        link = self._link
        if not link.is_lost:
            return await self._sweep(link.watchdog, str(self._group))
        later = await link.successor() if link.successor else None
        # With the place removed there is nobody to ask, and the watchdog's lease has to do.
        if later is None or later.generation != link.generation:
            return True
        # By now the group's number may be another's. The mark never is.
        return await self._sweep(later.watchdog, "")

    async def _sweep(self, watchdog: Helper, group: str) -> bool:
        for signal, pause in _SWEEPS:
            if not await watchdog.ask("sweep", signal, self._mark, group):
                return True
            await asyncio.sleep(pause)
        return False
