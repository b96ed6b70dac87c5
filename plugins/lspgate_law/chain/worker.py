"""One thread that runs jobs in the order in which they were given."""

import asyncio
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any, TypeVar

T = TypeVar("T")


class Worker:
    """Its methods are for the event loop. The thread starts with the first job."""

    def __init__(self) -> None:
        self._executor: ThreadPoolExecutor | None = None
        self._jobs: set[asyncio.Future[Any]] = set()

    @property
    def has_thread(self) -> bool:
        return self._executor is not None

    @property
    def is_busy(self) -> bool:
        return bool(self._jobs)

    def submit(self, work: Callable[[], T]) -> "asyncio.Future[T]":
        """The job runs to its end, also if the returned future is cancelled."""
        self._executor = self._executor or ThreadPoolExecutor(1, "law")
        job = asyncio.wrap_future(self._executor.submit(work))
        self._jobs.add(job)
        job.add_done_callback(self._forget)
        return asyncio.shield(job)

    async def wait(self) -> None:
        """Until the jobs given so far have ended."""
        if self._jobs:
            await asyncio.wait(self._jobs)

    def end_thread(self) -> None:
        """Does nothing while there are jobs."""
        if self._executor is not None and not self._jobs:
            self._executor.shutdown(wait=False)
            self._executor = None

    def _forget(self, job: "asyncio.Future[Any]") -> None:
        self._jobs.discard(job)
        if not job.cancelled():
            job.exception()  # Its caller may be gone, and asyncio would then log it.
