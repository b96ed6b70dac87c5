"""Running work side by side."""

import asyncio
from collections.abc import Callable, Coroutine, Iterable, Sequence
from typing import Any, TypeVar

S = TypeVar("S")
T = TypeVar("T")


async def all_of(work: Sequence[Coroutine[Any, Any, T]]) -> list[T]:
    """Like `gather`, but the first exception also ends the rest, and no group wraps it."""
    if len(work) == 1:
        return [await work[0]]
    tasks = [asyncio.create_task(item) for item in work]
    try:
        return await asyncio.gather(*tasks)
    finally:
        for task in tasks:
            task.cancel()


async def map_all(
    function: Callable[[S], Coroutine[Any, Any, T]], items: Sequence[S], at_once: int = 64
) -> list[T]:
    """`all_of` the function's work on each item, a batch at a time."""
    results: list[T] = []
    for start in range(0, len(items), at_once):
        results += await all_of([function(item) for item in items[start : start + at_once]])
    return results


def abandon(tasks: Iterable["asyncio.Task[Any]"]) -> None:
    """Cancel them, and keep asyncio from logging the exceptions of those that have ended."""
    for task in tasks:
        if not task.cancel() and not task.cancelled():
            task.exception()
