"""One thread that runs jobs in the order in which they were given."""

import asyncio
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from typing import TypeVar

T = TypeVar("T")


class Worker:
    """Its methods are for the event loop. The thread starts with the first job."""

    def __init__(self) -> None:
        self._executor: ThreadPoolExecutor | None = None
        self._jobs = 0

    @property
    def has_thread(self) -> bool:
        return self._executor is not None

    @property
    def is_busy(self) -> bool:
        return self._jobs > 0

    def submit(self, work: Callable[[], T]) -> "asyncio.Future[T]":
        """Unlike with `run_in_executor`, the job runs also if the returned future is cancelled."""
        loop = asyncio.get_running_loop()
        answer: asyncio.Future[T] = loop.create_future()

        def finish(job: Future[T]) -> None:
            self._jobs -= 1
            if answer.cancelled():
                return
            if error := job.exception():
                answer.set_exception(error)
            else:
                answer.set_result(job.result())

        self._executor = self._executor or ThreadPoolExecutor(1, "law")
        self._executor.submit(work).add_done_callback(
            lambda job: loop.call_soon_threadsafe(finish, job)
        )
        self._jobs += 1
        return answer

    async def wait(self) -> None:
        """Until the jobs given so far have ended."""
        if self.is_busy:
            await self.submit(lambda: None)

    def end_thread(self) -> None:
        """Only while it is not busy."""
        if self._executor is not None:
            self._executor.shutdown(wait=False)
            self._executor = None
