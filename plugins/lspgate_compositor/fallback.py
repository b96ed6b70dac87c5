"""Making one answer of several servers', so that none which fails or stalls holds up the rest."""

import asyncio
from collections.abc import Callable, Coroutine, Sequence
from typing import Any

from lspgate.api import Failure
from lspgate.api.together import abandon
from lspgate_compositor.replies import is_empty

Asking = Callable[[], Coroutine[Any, Any, Any]]

GRACE_SECONDS = 2.0
"""How long a slow server may keep another server's answer waiting."""


async def first(askings: Sequence[Asking], *, impatient: bool) -> Any:
    """The first answer that says something. The next is asked when one has nothing, or is slow."""
    if len(askings) == 1:
        return await askings[0]()
    tasks: list[asyncio.Task[Any]] = []
    try:
        while True:
            if len(tasks) < len(askings):
                tasks.append(asyncio.create_task(askings[len(tasks)]()))
            if not (pending := [task for task in tasks if not task.done()]):
                return _nothing(tasks)
            grace = GRACE_SECONDS if impatient and len(tasks) < len(askings) else None
            await asyncio.wait(pending, timeout=grace, return_when=asyncio.FIRST_COMPLETED)
            if answers := _answers(tasks):
                return answers[0]
    finally:
        abandon(tasks)


async def joined(askings: Sequence[Asking], *, impatient: bool) -> Any:
    """All lists in one. If `impatient`, those that come too long after the first are left out."""
    tasks = [asyncio.create_task(asking()) for asking in askings]
    try:
        pending = set(tasks)
        while pending and not _answers(tasks):
            _, pending = await asyncio.wait(pending, return_when=asyncio.FIRST_COMPLETED)
        if pending:
            await asyncio.wait(pending, timeout=GRACE_SECONDS if impatient else None)
        return [item for answer in _answers(tasks) for item in answer] or _nothing(tasks)
    finally:
        abandon(tasks)


def _answers(tasks: Sequence["asyncio.Task[Any]"]) -> list[Any]:
    answers = []
    for task in tasks:
        is_back = task.done() and not isinstance(task.exception(), Failure)
        if is_back and not is_empty(task.result()):
            answers.append(task.result())
    return answers


def _nothing(tasks: Sequence["asyncio.Task[Any]"]) -> Any:
    """An empty answer, unless a server failed: it might have had something to say."""
    return next((reply for reply in [task.result() for task in tasks] if reply is not None), None)
