"""What each hook does, for every agent."""

import os
from collections.abc import Iterable
from dataclasses import replace
from typing import Any

from lspgate.api import Attempt, Call, Denial, Failure, Notice, Result
from lspgate.api.actions import Ruling
from lspgate.system.paths import HOST, real_path
from lspgate_agents.adapters.events import Reply, Tool
from lspgate_agents.hooks.exchange import Exchange
from lspgate_agents.hooks.fallback import could_not_check
from lspgate_agents.hooks.memory import Memory
from lspgate_agents.instructions import AT_START

_AFTER_SECONDS, _STOP_SECONDS, _MAX_SECONDS = 5, 45, 600
_MAX_REFUSED_STOPS = 3  # In a row. The lowest ceiling of an agent's own is Cursor's 5.
_MAX_PATH_CHARACTERS = 4096


class Hook:
    """A `Failure` that leaves `before` or `stop` means that the gate could not be asked."""

    def __init__(self, call: Call, exchange: Exchange, memory: Memory) -> None:
        self._call = call
        self._exchange = exchange
        self._event = exchange.event
        self._memory = memory
        self._model = exchange.event.model or memory.model

    async def start(self) -> Reply:
        await self._call.invoke("edit.start")
        result = await self._call.invoke("server.warm")
        if result.failed:
            return could_not_check(self._event, result.text)
        return Reply(AT_START if self._exchange.adapter.greets_at == "start" else "")

    async def before(self, tool: Tool) -> Reply:
        inside, outside = await self._locate(tool)
        attempt = Attempt(
            tool.kind,
            tool.name,
            "write" if tool.writes else "read",
            [*inside, *outside],
            command=tool.command,
            model=self._model,
            agent=self._event.agent,
        )
        # A relative path in a shell command starts where the agent is.
        call = await self._enter(self._call.workspace, self._exchange.directory)
        try:
            async with call.host.run(call, attempt) as run:
                if run.notice and run.notice.message not in self._memory.held:
                    self._memory.held.append(run.notice.message)
        except Failure as failure:
            return _refusal(failure)
        if edit := _edit(tool, inside, outside):
            result = await call.invoke("edit.before", **edit, agent=self._event.agent)
            if result.failed:
                return could_not_check(self._event, result.text)
        return Reply()

    async def after(self, tool: Tool) -> Reply:
        inside, outside = await self._locate(tool) if tool.kind == "edit" else ([], [])
        if edit := _edit(tool, inside, outside):
            edit |= {"deadline": self._patience(_AFTER_SECONDS), "failed": tool.failed}
            report = await self._call.invoke("edit.after", **edit, agent=self._event.agent)
        else:
            report = await self._call.invoke("edit.report", agent=self._event.agent)
        untold = [path for path in outside if path not in self._memory.outside]
        self._memory.outside.update(untold)
        notes = [
            f"lspgate did not check {path}: it is outside the allowed roots." for path in untold
        ]
        held, self._memory.held = self._memory.held, []
        if unchecked := self._memory.unchecked:
            held += ["lspgate: your last stop was unknown, not clear.", *unchecked]
            self._memory.unchecked = []
        if self._exchange.adapter.greets_at == "after" and not self._memory.is_greeted:
            held, self._memory.is_greeted = [*held, AT_START], True
        return Reply(_join([self._words(report), *notes, *held]))

    async def stop(self) -> Reply:
        event, memory = self._event, self._memory
        if event.abandoned:
            return Reply()
        memory.unchecked = []
        if not (event.loops if self._exchange.adapter.counts_stops else memory.was_refused):
            memory.refusals = []
        visited = (await self._call.invoke("edit.workspaces")).data.get("workspaces", ())
        workspaces = dict.fromkeys([*visited, self._call.workspace])
        wait = self._patience(_STOP_SECONDS) / len(workspaces)
        replies = [
            await self._stop_in(await self._enter(workspace, workspace), wait)
            for workspace in filter(os.path.isdir, workspaces)
        ]
        memory.was_refused = any(reply.refuse for reply in replies)
        return Reply(
            _join(reply.to_model for reply in replies),
            _join(reply.to_person for reply in replies),
            memory.was_refused,
        )

    async def _stop_in(self, call: Call, wait: float) -> Reply:
        event = self._event
        params = {"agent": event.agent, "running": event.running, "wait": wait, "here": True}
        report = await call.invoke("edit.report", **params)
        unchecked = report.data.get("unchecked", [self._words(report)])
        attempt = Attempt(
            "stop",
            "stop",
            model=self._model,
            agent=event.agent,
            unchecked=unchecked,
            is_reviewed="unchecked" in report.data,
        )

        def amend(ruling: Ruling) -> Ruling:
            """Adds what else the stop found, and lets it pass where a refusal would not help."""
            said = ruling.message if ruling else ""
            # The gate lists the agent's own errors, and none is to stand twice.
            late = report.data.get("other_report" if ": error: " in said else "report", "")
            words = _join([late, said, *(line for line in unchecked if line not in said)])
            if words and call.workspace != self._call.workspace:
                words = f"lspgate, in {call.workspace}:\n{words}"
            if isinstance(ruling, Denial) and self._may_refuse_stop(ruling.message):
                return replace(ruling, message=words)
            return Notice(words) if ruling or unchecked or report.diagnostics else None

        try:
            async with call.host.run(call.renewed(), attempt, amend) as run:
                # Only a refusal reaches the model now, so this waits for its next hook.
                self._memory.unchecked += unchecked
                notice = run.notice.message if run.notice else ""
                return Reply(to_person=self._news_for_person(notice, report))
        except Failure as failure:
            return _refusal(failure)

    def _news_for_person(self, notice: str, report: Result) -> str:
        """That a checker is missing is said once, and so are the errors of its stand-in."""
        lacks, missing = report.data.get("lacks", []), report.data.get("missing", [])
        told, unchecked = self._memory.told_person, report.data.get("unchecked", [])
        known = [cause for cause in missing if cause in told]
        old = [line for line in unchecked if line in told or line.endswith(tuple(known))]
        is_news = len(notice.splitlines()) > len(old) or len(old) < len(unchecked)
        fresh = [f"lspgate: {lack}" for lack in lacks if lack not in told and lack not in notice]
        told.update(lacks, missing, (line for line in unchecked if " only stands in " in line))
        return _join([notice if is_news else "", *fresh])

    def _words(self, report: Result) -> str:
        """A report names lspgate as its sender. The text of a bare `Failure` does not."""
        bare = report.failed and report.text.startswith(report.status)
        return could_not_check(self._event, report.text).to_model if bare else report.text

    def _may_refuse_stop(self, reason: str) -> bool:
        """Whatever a gate says: never twice for one reason, and never in a loop of unknown age."""
        earlier = self._memory.refusals
        if earlier is None or reason in earlier:
            return False
        earlier.append(reason)
        return max(len(earlier), self._event.loops + 1) <= _MAX_REFUSED_STOPS

    def _patience(self, usual: float) -> float:
        return min(self._call.caller.timeout or usual, _MAX_SECONDS)

    async def _enter(self, workspace: str, directory: str) -> Call:
        call = self._call
        if (workspace, directory) == (call.workspace, call.caller.directory):
            return call
        return await call.host.enter(replace(call.caller, workspace=workspace, directory=directory))

    async def _locate(self, tool: Tool) -> tuple[list[str], list[str]]:
        """The tool's files in the place's spelling: those inside the roots, and the others."""
        inside: list[str] = []
        outside: list[str] = []
        for given in tool.paths:
            path = HOST.join(self._exchange.directory, given)
            admitted = await self._admit(path) if _can_name_a_file(path) else None
            (inside if admitted else outside).append(admitted or path)
        return inside, outside

    async def _admit(self, path: str) -> str | None:
        place, workspace = self._call.place, self._call.workspace
        if not place.on_host:
            # The agent runs on the host, and sees the place's files in the host's workspace.
            real = real_path(path)
            if HOST.contains(workspace, real):
                path = place.rules.join(place.root, HOST.relative(real, workspace))
            elif not place.rules.contains(place.root, path):
                return None
        try:
            return await place.admit(path)
        except Failure as failure:
            if failure.reason == "not-authorized":
                return None
            raise


def _can_name_a_file(path: str) -> bool:
    try:
        return b"\0" not in os.fsencode(path) and len(path) <= _MAX_PATH_CHARACTERS
    except UnicodeEncodeError:
        return False


def _edit(tool: Tool, inside: list[str], outside: list[str]) -> dict[str, Any] | None:
    """The tool as `edit.before` and `edit.after` take it, unless it can change nothing here."""
    named = tool.kind == "edit" and bool(inside or outside)
    if not tool.may_write or (named and not inside):
        return None
    return {"id": tool.id, "paths": inside if named else None, "command": tool.command}


def _refusal(failure: Failure) -> Reply:
    if failure.reason != "gate":
        raise failure
    fault = failure.__cause__
    unrecorded = f"lspgate could not record a denial: {fault}" if fault else ""
    return Reply(failure.message, unrecorded, refuse=True)


def _join(parts: Iterable[str]) -> str:
    return "\n".join(filter(None, parts))
