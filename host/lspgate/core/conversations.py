"""The live conversations."""

import asyncio
import time
from collections.abc import Awaitable, Callable, Sequence
from typing import Any

from lspgate.api import Conversation

_FORGOTTEN_AFTER_SECONDS = 24 * 3600


class Conversations:
    def __init__(self, release: Callable[[Conversation], Awaitable[object]]) -> None:
        self._live: dict[tuple[str, str], Conversation] = {}
        self._release = release

    def join(self, account: str, name: str) -> Conversation:
        if (account, name) not in self._live:
            self._live[account, name] = Conversation(account, name)
        conversation = self._live[account, name]
        conversation.used = time.monotonic()
        return conversation

    def all(self) -> list[Conversation]:
        return list(self._live.values())

    def of(self, account: str) -> list[Conversation]:
        return [found for found in self._live.values() if found.account == account]

    async def end(self, account: str, name: str) -> bool:
        conversation = self._live.get((account, name))
        if conversation is not None:
            await self.end_each([conversation])
        return conversation is not None

    async def end_each(self, chosen: Sequence[Conversation]) -> None:
        running = self.fence(chosen)

        async def release() -> None:
            if running:
                await asyncio.wait(running, timeout=2)
            await asyncio.gather(*map(self._release, chosen))

        # Shielded, because whoever ends a conversation often leaves without waiting.
        await asyncio.shield(release())

    def fence(self, chosen: Sequence[Conversation]) -> set["asyncio.Task[Any]"]:
        """Cancel their work and return it. Late arrivals hold the ended one; nothing else."""
        for conversation in chosen:
            del self._live[conversation.account, conversation.id]
            conversation.ended = True
        running = {task for found in chosen for task in found.tasks}
        running -= {asyncio.current_task()}
        for task in running:
            task.cancel()
        return running

    async def end_forgotten(self) -> None:
        """Not every client says goodbye."""
        limit = time.monotonic() - _FORGOTTEN_AFTER_SECONDS
        if forgotten := [found for found in self.all() if found.used < limit and not found.tasks]:
            await self.end_each(forgotten)
