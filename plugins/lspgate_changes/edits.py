"""The `edit.*` actions, for the agents' hooks and for any embedder."""

import os
import re
import time
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

from lspgate.api import Call, Conversation, Failure, Params, Result
from lspgate_changes.history.authorship import Who, recorded
from lspgate_changes.notifier import Notifier
from lspgate_changes.schemas import After, Before, News
from lspgate_changes.workspaces import Workspaces
from lspgate_paths import folders_up

_PATH_WORD = re.compile(r"""'([^']*/[^']*)'|"([^"]*/[^"]*)"|([^\s'"=;&|()<>]*/[^\s'";&|()<>]*)""")
_MAX_WORDS = 50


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
                await workspace.write(
                    call, lambda: workspace.authorship.meet(call, Who.of(call, None))
                )
                await (await workspace.look(call)).graph.warm(call)

        call.conversation.start(prepare())
        return Result()

    async def before(self, call: Call, params: Before) -> Result:
        for there, paths in await self._reached(call, params):
            await self._open(there, Who.of(call, params.agent), params.id, paths)
        return Result()

    async def after(self, call: Call, params: After) -> Result:
        who, deadline = Who.of(call, params.agent), time.monotonic() + params.deadline
        reached = {there.workspace: (there, p) for there, p in await self._reached(call, params)}
        results = []
        for there in await self._everywhere(call, [there for there, _ in reached.values()]):
            workspace, wait = self._workspaces.of(there), None
            await workspace.load(there)
            if there.workspace in reached or workspace.authorship.is_open(who, params.id):
                paths = reached.get(there.workspace, (there, None))[1]
                if await self._close(there, who, params, paths):
                    wait = max(deadline - time.monotonic(), 0)
            results.append((there, await self._notifier(there, who).tell(there, wait)))
        return _together(call, results)

    async def news(self, call: Call, params: News) -> Result:
        who, deadline = Who.of(call, params.agent), time.monotonic() + params.wait
        results: list[tuple[Call, Result]] = []
        for there in [call] if params.here else await self._everywhere(call, [call]):
            workspace = self._workspaces.of(there)
            is_known = there.workspace in self._workspaces.visited(there)
            if params.wait and (is_known or recorded(there, who)):
                wait = max(deadline - time.monotonic(), 0) if results else params.wait
                notifier = self._notifier(there, who)
                results.append((there, await notifier.stop(there, wait, params.running)))
            elif is_known:
                await workspace.load(there)
                results.append((there, await self._notifier(there, who).tell(there)))
        nothing = {"own": [], "unchecked": [], "news": "", "other_news": ""} if params.wait else {}
        return _together(call, results or [(call, Result(data=nothing))])

    async def workspaces(self, call: Call, _: Params) -> Result:
        visited = self._workspaces.visited(call)
        return Result(text="\n".join(visited), data={"workspaces": list(visited)})

    async def _open(self, call: Call, who: Who, id: str, paths: list[str] | None) -> None:
        workspace = self._workspaces.of(call)
        self._workspaces.visit(call)
        await workspace.update(call, lambda: workspace.authorship.open(call, who, id, paths))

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
        own = {} if call.conversation.settled else self._notifiers.setdefault(call.conversation, {})
        if (who, call.site) not in own or own[who, call.site].workspace is not workspace:
            own[who, call.site] = Notifier(workspace, who)
        return own[who, call.site]

    async def _reached(self, call: Call, params: Before) -> list[tuple[Call, list[str] | None]]:
        """Each workspace in which the tool may write, with the files that it names there."""
        place = call.place
        if params.paths is None:
            # The text only says where to look. It never says who changed what.
            words = ("".join(w) for w in _PATH_WORD.findall(params.command or "")[:_MAX_WORDS])
            paths = (
                os.path.realpath(os.path.join(place.directory, w))
                for w in words
                if place.on_host and "\0" not in w
            )
            roots = {
                root for path in paths if (root := place.boundary(path)) not in (None, place.root)
            }
            others = [root for root in sorted(roots) if os.path.exists(f"{root}/.git")]
            return [(call, None), *[(await _enter(call, root), None) for root in others]]
        named: dict[str, list[str]] = {}
        for path in params.paths:
            root = place.boundary(path)
            if root and root != place.root and place.on_host:
                above = folders_up(place.rules, path, root)
                root = next((top for top in above if os.path.exists(f"{top}/.git")), root)
            if root:
                named.setdefault(root, []).append(place.rules.relative(path, root))
        return [(await _enter(call, root), paths) for root, paths in named.items()]

    async def _everywhere(self, call: Call, first: Sequence[Call]) -> list[Call]:
        """These, and the conversation's other workspaces."""
        known = {there.workspace for there in first}
        others = [w for w in self._workspaces.visited(call) if w not in known and os.path.isdir(w)]
        calls = {there.site: there for there in first}
        for workspace in others:
            there = await _enter(call, workspace)
            calls.setdefault(there.site, there)
        return list(calls.values())


async def _enter(call: Call, workspace: str) -> Call:
    if workspace in (call.workspace, call.place.root):
        return call
    return await call.host.enter(replace(call.caller, workspace=workspace, directory=workspace))


def _together(call: Call, results: Sequence[tuple[Call, Result]]) -> Result:
    """One result for several workspaces. Files in another than the call's are named in full."""
    whole = Result(data={"fixed": 0, "pending": [], "cut_short": False})
    for there, result in results:
        text, found = result.text, result.diagnostics
        if there.site != call.site and text:
            text = f"lspgate, in {there.place.root}:\n{text}"
            found = [replace(each, file=there.locate(each.file)) for each in found]
        if there.site != call.site and "own" in result.data:
            result.data["own"] = [
                {**d, "file": there.locate(d["file"])} for d in result.data["own"]
            ]
        worst = max(whole, result, key=lambda r: (r.status == "problems", r.status != "ok"))
        data = {
            key: whole.data[key] + value if key in whole.data and key != "cut_short" else value
            for key, value in result.data.items()
        }
        text = "\n".join(filter(None, [whole.text, text]))
        found = [*whole.diagnostics, *found]
        whole = Result(worst.status, text, worst.reason, found, data=whole.data | data)
    return whole
