"""The `edit.*` actions, for the agents' hooks and for any embedder."""

import time
from contextlib import suppress

from lspgate.api import Call, Conversation, Failure, Params, Result
from lspgate_changes.blame.ahead import check_ahead
from lspgate_changes.history.authorship import Who, recorded
from lspgate_changes.notifier import Notifier
from lspgate_changes.routing import reached_by, together, with_others
from lspgate_changes.schemas import After, Before, Report
from lspgate_changes.workspaces import Workspaces

_MAX_PREPARED = 8


class Edits:
    def __init__(self, workspaces: Workspaces) -> None:
        self._workspaces = workspaces
        self._notifiers: dict[Conversation, dict[tuple[Who, tuple[str, str]], Notifier]] = {}

    def forget(self, conversation: Conversation) -> None:
        self._notifiers.pop(conversation, None)

    async def start(self, call: Call, _: Params) -> Result:
        workspace = self._workspaces.of(call)

        async def prepare() -> None:
            with suppress(Failure):  # The first edit meets the same failure, and tells of it.
                await workspace.update(
                    call, lambda: workspace.authorship.meet(call, Who.of(call, None))
                )
                await (await workspace.look(call)).graph.warm(call)
                await check_ahead(workspace, call)

        call.conversation.start(prepare())
        return Result()

    async def before(self, call: Call, params: Before) -> Result:
        for there, paths in await reached_by(call, params):
            await self._open(there, Who.of(call, params.agent), params.id, paths)
        return Result()

    async def after(self, call: Call, params: After) -> Result:
        who, deadline = Who.of(call, params.agent), time.monotonic() + params.deadline
        reached = {there.workspace: (there, p) for there, p in await reached_by(call, params)}
        results = []
        for there in await with_others(
            call, [there for there, _ in reached.values()], self._workspaces.visited(call)
        ):
            workspace, wait = self._workspaces.of(there), None
            await workspace.load(there)
            if there.workspace in reached or workspace.authorship.is_open(who, params.id):
                paths = reached.get(there.workspace, (there, None))[1]
                if await self._close(there, who, params, paths):
                    wait = max(deadline - time.monotonic(), 0)
            results.append((there, await self._notifier(there, who).tell(there, wait)))
        return together(call, results)

    async def report(self, call: Call, params: Report) -> Result:
        who, deadline = Who.of(call, params.agent), time.monotonic() + params.wait
        results: list[tuple[Call, Result]] = []
        for there in (
            [call]
            if params.here
            else await with_others(call, [call], self._workspaces.visited(call))
        ):
            workspace = self._workspaces.of(there)
            is_known = there.workspace in self._workspaces.visited(there)
            if params.wait and (is_known or await recorded(there, who)):
                wait = max(deadline - time.monotonic(), 0) if results else params.wait
                notifier = self._notifier(there, who)
                results.append((there, await notifier.stop(there, wait, params.running)))
            elif is_known:
                await workspace.load(there)
                results.append((there, await self._notifier(there, who).tell(there)))
        nothing = (
            {"own": [], "unchecked": [], "report": "", "other_report": ""} if params.wait else {}
        )
        return together(call, results or [(call, Result(data=nothing))])

    async def workspaces(self, call: Call, _: Params) -> Result:
        visited = self._workspaces.visited(call)
        return Result(text="\n".join(visited), data={"workspaces": list(visited)})

    async def _open(self, call: Call, who: Who, id: str, paths: list[str] | None) -> None:
        workspace = self._workspaces.of(call)
        self._workspaces.visit(call)
        await workspace.update(call, lambda: workspace.authorship.open(call, who, id, paths))

        async def prepare(paths: list[str]) -> None:
            """While the tool runs, so that its report has less to do."""
            with suppress(Failure):
                graph = (await workspace.look(call)).graph
                for path in paths[:_MAX_PREPARED]:
                    await graph.prepare_for_edit(call, path)

        if paths:
            call.conversation.start(prepare(paths))

    async def _close(self, call: Call, who: Who, params: After, paths: list[str] | None) -> bool:
        """True if there is a change whose verdict has not been waited for."""
        workspace = self._workspaces.of(call)
        self._workspaces.visit(call)

        async def close() -> bool:
            await workspace.authorship.close(call, who, params.id, paths, params.failed)
            return self._notifier(call, who).has_not_begun(workspace.log.untold({who.key}))

        return bool(await workspace.update(call, close))

    def _notifier(self, call: Call, who: Who) -> Notifier:
        workspace = self._workspaces.of(call)
        own = {} if call.conversation.ended else self._notifiers.setdefault(call.conversation, {})
        if (who, call.site) not in own or own[who, call.site].workspace is not workspace:
            own[who, call.site] = Notifier(workspace, who)
        return own[who, call.site]
