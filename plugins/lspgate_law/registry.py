"""The laws that one host has open, and the plugins that they share."""

import hashlib
import inspect
import os
import time
import uuid
from collections.abc import Sequence
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any
from weakref import WeakKeyDictionary

import pluggy

from lspgate.api import Call, Conversation, Failure, Host
from lspgate.api.law import RuleBook
from lspgate_law import hookspecs
from lspgate_law.events.kinds import FIRED_EVENTS, OWN_EVENTS
from lspgate_law.state import EVERY_EVENT, LawHook

if TYPE_CHECKING:
    from lspgate_law.law import Law

_REST_SECONDS = 3
"""A law that is unused for so long closes its database, which gives back three descriptors."""
_FORGET_SECONDS = 3600


class Laws:
    _of_host: "WeakKeyDictionary[Host, Laws]" = WeakKeyDictionary()

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.plugins = pluggy.PluginManager("lspgate.law")
        self.plugins.add_hookspecs(hookspecs)
        self.run = uuid.uuid4().hex
        """Names this run of the daemon."""
        self.generation = 0
        """Counts the actions that may have changed what servers say, such as an install."""
        self.models: WeakKeyDictionary[Conversation, str] = WeakKeyDictionary()
        self.last_edits: WeakKeyDictionary[Conversation, dict[object, object]] = WeakKeyDictionary()
        self._runs: WeakKeyDictionary[Conversation, str] = WeakKeyDictionary()
        self._open: dict[tuple[str, str], Law] = {}
        self._used: dict[tuple[str, str], float] = {}

    @classmethod
    def of(cls, host: Host) -> "Laws":
        if host not in cls._of_host:
            cls._of_host[host] = cls(host.folders.state / "law")
        return cls._of_host[host]

    def law(self, call: Call) -> "Law":
        """The law of the call's workspace and place. Nothing is read or made until it is used."""
        key = call.site
        if key not in self._open:
            from lspgate_law.law import Law

            name = hashlib.sha256(os.fsencode("\0".join(key))).hexdigest()[:24]
            self._open[key] = Law(self, self.folder / name, *key)
        self._used[key] = time.monotonic()
        return self._open[key]

    def run_of(self, conversation: Conversation) -> str:
        """Names this run of a conversation, whose id may have been used before."""
        if conversation not in self._runs:
            self._runs[conversation] = uuid.uuid4().hex
        return self._runs[conversation]

    @cached_property
    def hooks(self) -> Sequence[LawHook]:
        from lspgate_law.events.hooks import FIRST_HOOKS, LAST_HOOKS

        try:
            self.plugins.load_setuptools_entrypoints("lspgate.law")
            self.plugins.check_pending()
            groups = reversed(self.plugins.hook.law_hooks())
        except Exception as error:
            message = f"A law plugin did not load: {error!r}. Fix or uninstall it."
            raise Failure("bad-state", message) from error
        return [*FIRST_HOOKS, *(hook for group in groups for hook in group), *LAST_HOOKS]

    def event_types(self) -> list[str]:
        declared = (kind for hook in self.hooks for kind in hook.declares)
        return list(dict.fromkeys([*OWN_EVENTS, *FIRED_EVENTS, *declared]))

    def dangling(self) -> list[str]:
        """The events that a hook waits for and nothing raises."""
        awaited = {kind for hook in self.hooks for kind in hook.events}
        return sorted(awaited - {EVERY_EVENT, *self.event_types()})

    async def ask(self, hook: str, **arguments: Any) -> list[Any]:
        """Each law plugin's answer, leaving out None."""
        answers = []
        for implementation in getattr(self.plugins.hook, hook).get_hookimpls():
            answer = implementation.function(*(arguments[key] for key in implementation.argnames))
            answers.append(await answer if inspect.isawaitable(answer) else answer)
        return [answer for answer in answers if answer is not None]

    async def rulebook(self, call: Call) -> RuleBook:
        books: list[RuleBook] = await call.host.notify("lspgate_rules", call=call)
        books += await self.ask("law_rules", call=call)
        if len(books) == 1:
            return books[0]
        rules = {code: rule for book in books for code, rule in book.rules.items()}
        return RuleBook(rules, [error for book in books for error in book.errors])

    def sweep(self) -> None:
        for key, used in list(self._used.items()):
            law, idle = self._open[key], time.monotonic() - used
            if idle > _REST_SECONDS:
                law.rest()
            if idle > _FORGET_SECONDS and not law.queued and not law.checks_running:
                del self._open[key], self._used[key]

    def close(self, host: Host) -> None:
        for law in self._open.values():
            with suppress(Failure):
                law.drain()
            law.rest()
        self._of_host.pop(host, None)


def law_of(call: Call) -> "Law":
    return Laws.of(call.host).law(call)
