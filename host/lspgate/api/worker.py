"""One thread that runs jobs in the order in which they were given."""

import asyncio
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any, TypeVar

T = TypeVar("T")


class Worker:
    """Its methods are for the event loop. The thread starts with the first job."""

    def __init__(self, name: str) -> None:
        self._name = name
        self._executor: ThreadPoolExecutor | None = None
        self._last: asyncio.Future[Any] | None = None

    @property
    def has_thread(self) -> bool:
        return self._executor is not None

    @property
    def is_busy(self) -> bool:
        return self._last is not None and not self._last.done()

    def submit(self, work: Callable[[], T]) -> "asyncio.Future[T]":
        """The job runs also if the returned future is cancelled."""
        self._executor = self._executor or ThreadPoolExecutor(1, self._name)
        self._last = job = asyncio.get_running_loop().run_in_executor(self._executor, work)
        return asyncio.shield(job)

    async def wait(self) -> None:
        """Until the jobs given so far have ended."""
        if self.is_busy:
            await self.submit(lambda: None)

    def end_thread(self) -> None:
        """The jobs given so far still run, so a later one may overtake them."""
        if self._executor is not None:
            self._executor.shutdown(wait=False)
        self._executor = self._last = None
