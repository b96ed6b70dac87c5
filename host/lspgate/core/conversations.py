"""The live conversations."""

import asyncio
import time
from collections.abc import Awaitable, Callable

from lspgate.api import Conversation

_FORGOTTEN_AFTER_SECONDS = 24 * 3600


class Conversations:
    def __init__(self, release: Callable[[Conversation], Awaitable[object]]) -> None:
        self._live: dict[tuple[str, str], Conversation] = {}
        self._release = release

    def join(self, account: str, name: str) -> Conversation:
        conversation = self._live.setdefault((account, name), Conversation(account, name))
        conversation.used = time.monotonic()
        return conversation

    def all(self) -> list[Conversation]:
        return list(self._live.values())

    def of(self, account: str) -> list[Conversation]:
        return [found for found in self._live.values() if found.account == account]

    async def settle(self, account: str, name: str) -> bool:
        """The settled object is the fence: late arrivals hold it, and nothing else does."""
        conversation = self._live.pop((account, name), None)
        if conversation is None:
            return False
        conversation.settled = True
        running = conversation.tasks - {asyncio.current_task()}
        for task in running:
            task.cancel()
        if running:
            await asyncio.wait(running, timeout=2)
        await self._release(conversation)
        return True

    async def settle_forgotten(self) -> None:
        """Not every client says goodbye."""
        limit = time.monotonic() - _FORGOTTEN_AFTER_SECONDS
        for found in self.all():
            if found.used < limit and not found.tasks:
                await self.settle(found.account, found.id)
