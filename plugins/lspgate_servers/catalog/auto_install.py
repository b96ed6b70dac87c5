"""With `auto_install = true`, the first call that misses a server installs it."""

import asyncio
from dataclasses import replace

from lspgate.api import Call, Failure, Result
from lspgate_servers.catalog.records import AUTO_INSTALL


class AutoInstalls:
    def __init__(self) -> None:
        self._attempts: dict[tuple[str, str], asyncio.Task[Result]] = {}

    def apply_to(self, call: Call) -> bool:
        return any(call.config.layers(AUTO_INSTALL)) and call.account.role == "admin"

    async def fetch(self, call: Call, id: str, why: Failure) -> Failure | None:
        """Install a missing server. Returns what to say in place of `why` if that did not work."""
        if not why.data.get("installable"):
            return None
        key = (call.place.key, id)
        if key not in self._attempts or self._attempts[key].cancelled():
            # It goes on when the caller stops waiting, and so has nobody to tell of its progress.
            quiet = replace(call.caller, timeout=None, progress=lambda _: None)
            work = replace(call, caller=quiet).invoke("server.install", ids=[id])
            self._attempts[key] = call.conversation.start(work)
            call.progress(f"Installing {id}…")
        attempt = self._attempts[key]
        patience = call.caller.timeout or call.config.limits.first_answer_seconds
        await asyncio.wait([attempt], timeout=patience)
        if not attempt.done() or attempt.cancelled():
            return Failure(why.reason, f"{id} is still being installed. Ask again in a moment.")
        if attempt.result().failed:  # Kept, so that each call does not wait for another failure.
            return Failure(
                why.reason, f"{why.message} `auto_install` gave: {attempt.result().text}"
            )
        self._attempts.pop(key, None)
        return None

    def forget_failures(self) -> None:
        self._attempts = {key: task for key, task in self._attempts.items() if not task.done()}
