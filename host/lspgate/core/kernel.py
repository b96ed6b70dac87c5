"""The host itself, and the one path of every call:

caller → account → scope → path guard → gate → handler → record
"""

import asyncio
import logging
import re
from collections.abc import Mapping, Sequence
from contextlib import AbstractAsyncContextManager
from dataclasses import replace
from typing import Any

from lspgate.api import (
    Account,
    Action,
    Attempt,
    Call,
    Caller,
    Config,
    Conversation,
    Denial,
    Failure,
    Folders,
    Notice,
    PlaceKind,
    PlaceRequest,
    Result,
    Section,
)
from lspgate.api.actions import Amend, Run
from lspgate.api.config import LIMITS
from lspgate.core import authority, guard, pipeline
from lspgate.core.accounts import Accounts
from lspgate.core.admin import AdminActions
from lspgate.core.commands import CommandLine
from lspgate.core.conversations import Conversations
from lspgate.core.plugins import call_each, index, load_plugins
from lspgate.core.settings import ALLOWED_ROOTS, Settings

log = logging.getLogger(__name__)


class Kernel:
    """Implements `lspgate.api.Host`, whose docstrings describe the public methods."""

    def __init__(self, folders: Folders, extra_plugins: Sequence[object] = ()) -> None:
        self.folders = folders
        self._nowhere = folders.cache / "no-workspace"
        self.accounts = Accounts(folders)
        self.conversations = Conversations(self._release)
        self._plugins = load_plugins(self, extra_plugins)
        sections: list[list[Section[Any]]] = [[LIMITS, ALLOWED_ROOTS]]
        sections += self.collect("lspgate_sections")
        self.settings = Settings(folders, index(sections, lambda s: s.key, "setting").values())
        self._plugins.register(AdminActions(self.accounts, self.conversations, self.settings))
        self.actions: Mapping[str, Action[Any]] = index(
            self.collect("lspgate_actions"), lambda action: action.name, "action"
        )
        self._aliases = {old: name for name, new in self.actions.items() for old in new.aliases}
        self._places: dict[str, PlaceKind] = index(
            [self.collect("lspgate_place")], lambda place: place.kind, "place"
        )
        streams = [each for group in self.collect("lspgate_stream_commands") for each in group]
        self.command_line = CommandLine([*self.actions.values(), *streams])

    async def call(self, caller: Caller, name: str, params: Mapping[str, Any]) -> Result:
        try:
            account = self.authenticate(caller.token)
            action = self._action(name, account)
            workspace, conversation = self._join(caller, account, action.scoped)
            work = conversation.start(
                self._call(caller, account, workspace, conversation, action, params)
            )
            try:
                result = await work
            except asyncio.CancelledError:
                task = asyncio.current_task()
                if not conversation.ended or (task and task.cancelling()):
                    raise
                ended = f"The conversation {conversation.id} ended during this call. Ask again."
                result = Failure("unavailable", ended).to_result()
            if action.scoped:
                self.authenticate(caller.token)  # Access may have been revoked in the meantime.
            return result
        except Exception as error:
            return _failed(error, name)

    async def enter(self, caller: Caller) -> Call:
        account = self.authenticate(caller.token)
        return await self._scope(caller, account, *self._join(caller, account, True), True)

    async def invoke(self, call: Call, name: str, params: Mapping[str, Any]) -> Result:
        try:
            action = self._action(name, self.authenticate(call.caller.token))
            admitted, _ = await guard.admit(call, guard.parse(name, action.params, params))
            return await action.handler(call, admitted)
        except Failure as failure:
            return failure.to_result()

    async def ask_gate(self, call: Call, attempt: Attempt) -> Denial | Notice | None:
        return await pipeline.ask_gate(self._plugins, call, attempt)

    def run(
        self, call: Call, attempt: Attempt, amend: Amend | None = None
    ) -> AbstractAsyncContextManager[Run]:
        return pipeline.run(self._plugins, call, attempt, amend)

    def collect(self, hook: str, **arguments: Any) -> list[Any]:
        # pluggy calls the newest plugin first; tables read better in the order of loading.
        return list(reversed(getattr(self._plugins.hook, hook)(**arguments)))

    async def notify(self, hook: str, **arguments: Any) -> list[Any]:
        answers = await call_each(self._plugins, hook, **arguments)
        for answer in answers:
            if isinstance(answer, Exception):
                raise answer
        return answers

    def authenticate(self, token: str | None) -> Account:
        return self.accounts.authenticate(token)

    async def end_conversation(self, account: str, conversation: str) -> bool:
        return await self.conversations.end(account, conversation)

    def user_config(self) -> Config:
        return self.settings.for_user()

    def action_for(self, argv: Sequence[str]) -> Action[Any] | None:
        action = self.command_line.action_for(argv)
        forwarder = self.actions["tool.call"]
        if action is not forwarder:
            return action
        # Word by word, since the line may be unfinished, or nest one `tool.call` in another.
        words = re.findall(r"[\w.:/-]+", " ".join(self.command_line.split(argv)[1][2:]))
        named = (self.actions.get(self._aliases.get(word, word)) for word in words)
        return next((found for found in named if found and found is not forwarder), None)

    async def close(self) -> None:
        """Conversations do not end: they go on with the next daemon."""
        self.conversations.fence(self.conversations.all())
        await self.notify("lspgate_shutdown")

    async def _release(self, conversation: Conversation) -> None:
        hooks = ("lspgate_conversation_ended", "lspgate_settle")
        await asyncio.gather(*(self.notify(hook, conversation=conversation) for hook in hooks))

    def _action(self, name: str, account: Account) -> Action[Any]:
        name = self._aliases.get(name, name)
        if name not in self.actions:
            raise Failure("bad-request", f"There is no tool {name}. See `lspgate tool list`.")
        action = self.actions[name]
        if action.access == "admin" and account.role != "admin":
            need = "an admin"
        elif action.effect == "write" and account.role == "reader":
            need = "an account that may write"
        else:
            return action
        raise Failure(
            "not-authorized", f"{name} needs {need}, and {account.name} is a {account.role}."
        )

    def _join(self, caller: Caller, account: Account, scoped: bool) -> tuple[str, Conversation]:
        workspace = authority.find_workspace(caller, account, self._nowhere)
        name = caller.conversation or f"default:{workspace}"
        if not scoped:
            return workspace, Conversation(account.name, name)
        return workspace, self.conversations.join(account.name, name)

    async def _scope(
        self,
        caller: Caller,
        account: Account,
        workspace: str,
        conversation: Conversation,
        scoped: bool,
    ) -> Call:
        on = caller.on if scoped else "host"
        kind, name = authority.split_place(on, self._places)
        authority.check_place(account, on)
        config = self.user_config() if scoped else Config()
        allowed = [root for roots in config.layers(ALLOWED_ROOTS) for root in roots]
        roots = authority.find_roots(account, workspace, allowed)

        def recheck() -> None:
            authority.check_place(self.authenticate(caller.token), on)

        request = PlaceRequest(name, caller, account, workspace, roots, recheck)
        place = await self._places[kind].open(request)
        call = Call(self, caller, account, conversation, place, workspace, config)
        own = await self.settings.for_workspace(call) if scoped else config
        return call if own is config else replace(call, config=own)

    async def _call(
        self,
        caller: Caller,
        account: Account,
        workspace: str,
        conversation: Conversation,
        action: Action[Any],
        given: Mapping[str, Any],
    ) -> Result:
        params = guard.parse(action.name, action.params, given)
        call = await self._scope(caller, account, workspace, conversation, action.scoped)
        params, paths = await guard.admit(call, params)
        attempt = Attempt("action", action.name, action.effect, paths, params)
        try:
            async with self.run(call, attempt) as run:
                notices = await self.notify("lspgate_notice", call=call, attempt=attempt)
                try:
                    result = await action.handler(call, params)
                except Exception as error:
                    result = _failed(error, action.name)
                for notice in filter(None, (run.notice, *notices)):
                    result = replace(result, text=f"{result.text}\n{notice.message}".strip())
                run.result = result
        except Failure as failure:
            return failure.to_result()
        return result


def _failed(error: Exception, action: str) -> Result:
    if isinstance(error, Failure):
        return error.to_result()
    log.error("%s failed", action, exc_info=error)
    message = (
        f"{action} met a fault of its own: {error!r}. "
        "Please report it with the log that `lspgate daemon status` names."
    )
    return Failure("internal-error", message).to_result()
