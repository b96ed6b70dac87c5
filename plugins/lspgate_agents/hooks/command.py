"""The hook's command in the daemon. Whatever happens, it replies and exits with 0."""

import asyncio
import logging
import os
from contextlib import suppress
from dataclasses import replace
from functools import partial

from lspgate.api import Caller, Failure, Host, Terminal
from lspgate_agents.adapters.events import Event, Reply
from lspgate_agents.hooks.core import Hook
from lspgate_agents.hooks.exchange import MAX_PAYLOAD_BYTES, Exchange, read_exchange
from lspgate_agents.hooks.fallback import could_not_ask_gate
from lspgate_agents.hooks.memory import Memories
from lspgate_agents.mcp.announcements import Announcements
from lspgate_agents.schemas import TRIAL, TRIAL_REPLY, HookEntry
from lspgate_agents.setup.registration import SECONDS, is_registered
from lspgate_agents.switch import is_off

log = logging.getLogger(__name__)

_HEARTBEAT_SECONDS = 1


class HookCommand:
    def __init__(self, host: Host, memories: Memories, announcements: Announcements) -> None:
        self._host = host
        self._memories = memories
        self._announcements = announcements

    async def serve(self, caller: Caller, entry: HookEntry, terminal: Terminal) -> int:
        data = bytearray()
        while len(data) <= MAX_PAYLOAD_BYTES and (chunk := await terminal.stdin.read(2**20)):
            data += chunk
        start = caller.directory or os.sep
        exchange = read_exchange(entry.agent, bytes(data), caller.env, start, caller.workspace)
        caller = replace(caller, has_left=partial(_has_left, terminal))
        work = asyncio.create_task(self._reply(caller, entry, exchange))
        try:
            # The heartbeat tells the client a slow check from a frozen daemon.
            while not (await asyncio.wait([work], timeout=_HEARTBEAT_SECONDS))[0]:
                await terminal.err(b"")
        finally:
            work.cancel()
        out, err = exchange.output(work.result())
        await terminal.err(err)
        await terminal.out(out)
        return 0

    async def _reply(self, caller: Caller, entry: HookEntry, exchange: Exchange) -> Reply:
        # Answer before the agent gives up on the hook, which it would do without a word.
        limit = SECONDS[exchange.event.phase or "start"] * 0.8 + (caller.timeout or 0)
        try:
            async with asyncio.timeout(limit):
                exchange = exchange.opened_in(self._project(caller, exchange.event))
                return await self._answer(caller, entry, exchange)
        except Failure as failure:
            why = failure.message
        except TimeoutError:
            why = f"There was no answer within {limit:g} s. See `lspgate doctor`."
        except Exception as error:
            log.exception("a hook failed")
            why = f"{error!r}. Please report it with the log that `lspgate daemon status` names."
        return could_not_ask_gate(exchange, self._host.folders.config, why)

    def _project(self, caller: Caller, event: Event) -> str | None:
        """Where the conversation began, unless this hook says better."""
        if caller.workspace or event.phase == "start" or not event.conversation:
            return None
        account = self._host.authenticate(caller.token).name
        return self._memories.recall(account, event.conversation).project

    async def _answer(self, caller: Caller, entry: HookEntry, exchange: Exchange) -> Reply:
        host, event, adapter = self._host, exchange.event, exchange.adapter
        # The scope's directory is the workspace, so that a `cd` loses no late verdict.
        caller = replace(
            caller,
            workspace=exchange.workspace,
            directory=exchange.workspace,
            conversation=event.conversation or caller.conversation,
        )
        if event.phase == "before" and event.tool and event.tool.own:
            with suppress(Failure):  # Also while the hooks are off, since the tools stay.
                account = host.authenticate(caller.token).name
                self._announcements.add(account, event.tool.id, *event.tool.own, exchange.workspace)
        if event.phase == "end" and caller.conversation:
            await host.end_conversation(host.authenticate(caller.token).name, caller.conversation)
        if event.phase == "end" or is_off(host.folders.config, exchange.workspace):
            return Reply()
        if caller.conversation == TRIAL:
            call = await host.enter(caller)
            await host.end_conversation(call.account.name, TRIAL)
            return Reply(f"{TRIAL_REPLY} {call.account.name}, on {call.place.name}.")
        if self._is_answered_elsewhere(caller, entry, exchange):
            return Reply()
        if event.fault or event.phase is None:
            raise Failure(
                "bad-request",
                f"{event.fault or f'It has no use for the event `{event.name[:64]}`.'} "
                f"`lspgate setup {adapter.name}` registers the hooks that it serves.",
            )
        call = await host.enter(caller)
        if event.phase == "start":
            self._memories.keep_start(call.conversation, event.model, call.workspace)
        hook = Hook(call, exchange, self._memories.of(call.conversation).of_agent(event.agent))
        if event.tool:
            step = hook.before(event.tool) if event.phase == "before" else hook.after(event.tool)
        else:
            step = hook.start() if event.phase == "start" else hook.stop()
        try:
            return await call.conversation.start(step)
        except asyncio.CancelledError:
            task = asyncio.current_task()
            if task and task.cancelling():
                raise
            raise Failure("unavailable", "The conversation ended during this hook.") from None

    def _is_answered_elsewhere(self, caller: Caller, entry: HookEntry, exchange: Exchange) -> bool:
        """An agent may run its plugin's hooks, or another agent's, beside its own."""
        adapter, event = exchange.adapter, exchange.event
        if adapter.prefers_own_hooks and adapter.name != entry.agent:
            return is_registered(adapter, exchange.workspace, caller.env)
        who = adapter.name, caller.token, caller.on, caller.conversation, event.agent
        what = event.phase, event.tool and event.tool.id, event.loops, event.abandoned
        return self._memories.is_copy((who, what), (entry.agent, entry.plugin))


async def _has_left(terminal: Terminal) -> bool:
    """The hook's input has ended in any case, so only writing to it can tell."""
    with suppress(ConnectionError):
        await terminal.err(b"")
        return False
    return True
