"""The plugins of the entry-point group `lspgate.law`, which all of a host's laws share."""

import inspect
from collections.abc import Sequence
from functools import cached_property
from importlib.metadata import entry_points
from typing import Any

import pluggy

from lspgate.api import Call, Failure
from lspgate.api.law import AxisStatus, RuleBook
from lspgate_law import hookspecs
from lspgate_law.events.hooks import FIRST_HOOKS, LAST_HOOKS
from lspgate_law.events.kinds import FIRED_EVENTS, OWN_EVENTS
from lspgate_law.state import EVERY_EVENT, LawHook


class Extensions:
    def __init__(self) -> None:
        self.manager = pluggy.PluginManager("lspgate.law")
        self.manager.add_hookspecs(hookspecs)

    @cached_property
    def hooks(self) -> Sequence[LawHook]:
        try:
            for entry in entry_points(group="lspgate.law"):
                self.manager.register(entry.load(), entry.name)
            self.manager.check_pending()
            groups = reversed(self.manager.hook.law_hooks())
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

    async def rulebook(self, call: Call) -> RuleBook:
        books: list[RuleBook] = await self._ask("lspgate_rules", "law_rules", call)
        if len(books) == 1:
            return books[0]
        rules = {code: rule for book in books for code, rule in book.rules.items()}
        return RuleBook(rules, [error for book in books for error in book.errors])

    async def axis_statuses(self, call: Call) -> list[AxisStatus]:
        groups = await self._ask("lspgate_axes", "law_standing", call)
        return [status for group in groups for status in group]

    async def _ask(self, host_hook: str, law_hook: str, call: Call) -> list[Any]:
        """What the plugins of both groups answer, leaving out None."""
        answers = await call.host.notify(host_hook, call=call)
        for implementation in getattr(self.manager.hook, law_hook).get_hookimpls():
            answer = implementation.function(*(call for _ in implementation.argnames))
            answers.append(await answer if inspect.isawaitable(answer) else answer)
        return [answer for answer in answers if answer is not None]
