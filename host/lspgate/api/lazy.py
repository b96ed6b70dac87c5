"""Handlers whose modules a daemon loads only if they are called."""

import asyncio
from collections.abc import Awaitable, Callable
from pkgutil import resolve_name
from typing import Any


def lazy(name: str) -> Callable[..., Awaitable[Any]]:
    """The async function `module:name`. Other callers are served while it loads."""
    function = None

    async def call(*arguments: Any) -> Any:
        nonlocal function
        function = function or await asyncio.to_thread(resolve_name, name)
        return await function(*arguments)

    call.__module__ = name.partition(":")[0]
    return call
