"""One scope's edits: the tool calls under way, the review in progress, and what it was told."""

import time
from collections import deque
from collections.abc import Sequence
from dataclasses import replace

from lspgate.api import Call, Failure, Result
from lspgate_lsp.after_edit.dependents import Finder
from lspgate_lsp.after_edit.news import Messenger
from lspgate_lsp.after_edit.ownership import Ownership, merged
from lspgate_lsp.after_edit.review import Edit, Review, finish_within, has_moved
from lspgate_lsp.after_edit.shadow import Past, Shadow, Window, resolve
from lspgate_lsp.fleet import Fleet
from lspgate_lsp.tools.reach import read_all

_LOST = "too much changed at once to follow. Run `lspgate check`."


class Desk:
    def __init__(self, fleet: Fleet, finder: Finder, shadow: Shadow) -> None:
        self.shadow = shadow
        self._fleet = fleet
        self._finder = finder
        self._windows: dict[str, Window] = {}
        self._closed: deque[str] = deque(maxlen=64)
        self._ownership = Ownership(fleet)
        self._messenger = Messenger()
        self._review: Review | None = None

    async def before(self, call: Call, id: str, paths: Sequence[str] | None) -> None:
        self._abandon([id])
        window = Window(call.conversation, paths)
        await self.shadow.open(call, window)
        window.stored = self._fleet.recent.current(call, await call.journal())
        self._windows[id] = window

    async def after(
        self, call: Call, id: str, paths: Sequence[str] | None, command: str, deadline: float
    ) -> Result:
        began = time.monotonic()
        window = self._windows.pop(id, None)
        edit = Edit()
        if window is not None:
            changes = await self.shadow.close(call, window, command)
            edit = Edit(changes, window.stored, window.shared)
        elif paths and id not in self._closed:
            # No hook ran before this tool, so the last commit is the best base to be had.
            edit = Edit(await resolve(call, dict.fromkeys(paths, Past(commit="HEAD"))), shared=True)
        self._closed.append(id)
        if edit.changes:
            await self._begin(call, edit)
        result = await self.news(call, deadline - (time.monotonic() - began), bool(edit.changes))
        if window and window.lost and not result.text:
            return Failure(
                "incomplete", f"The command's edits were not checked: {_LOST}"
            ).to_result()
        return result

    async def finish(self, call: Call, wait: float) -> Result:
        """The agent wants to stop: no tool is running, and its findings must be current."""
        self._abandon(list(self._windows))
        review = self._review
        seen = review.seen if review and review.finished and not review.outbox else None
        if self._ownership.trail.files and seen and seen != (j := await call.journal(), j.cursor):
            await self._begin(call, Edit())
        return await self.news(call, wait, True)

    async def news(self, call: Call, wait: float = 0, expected: bool = False) -> Result:
        """What has arrived. Only news that is `expected` is waited for, or announced as pending."""
        review = self._review
        if review is None:
            return Result()
        is_stale = (
            review.outbox and review.seen and has_moved(call, await call.journal(), review.seen)
        )
        if is_stale or (review.task.done() and not review.finished):
            if self._windows and not expected:
                return Result()  # The running tool's own hook will take it up.
            await self._begin(call, Edit())
        while expected and self._review:
            review, began = self._review, time.monotonic()
            await finish_within(review, wait)
            wait -= time.monotonic() - began
            if review is self._review:  # A parallel tool's edit may have replaced it.
                break
        assert self._review is not None
        return self._messenger.deliver(call, self._review, announce_pending=expected)

    def close(self) -> None:
        self._abandon(list(self._windows))

    async def _begin(self, call: Call, edit: Edit) -> None:
        """Review an edit, together with whatever of the last one has not been told."""
        files = await read_all(call, [change.path for change in edit.changes if not change.deleted])
        edit.digests = {path: file.digest for path, file in files.items()}
        if not edit.shared:
            self._ownership.note(edit.changes)
        self._messenger.told.move(edit.changes)
        last = self._review
        if last and (last.outbox or not last.finished):
            last.task.cancel()
            changes = merged(last.edit.changes, edit.changes)
            digests = {**last.edit.digests, **edit.digests}
            digests = {path: own for path, own in digests.items() if not changes[path].deleted}
            edit = Edit(list(changes.values()), {}, last.edit.shared or edit.shared, digests)
        # The review outlives this call, and with it the caller's terminal and timeout.
        quiet = replace(call, caller=replace(call.caller, timeout=None, progress=lambda _: None))
        self._review = Review(
            self._fleet, self._finder, self._ownership, quiet, edit, lambda: bool(self._windows)
        )

    def _abandon(self, ids: Sequence[str]) -> None:
        """A tool that the person declined gets no hook afterwards."""
        self.shadow.windows -= {self._windows.pop(id) for id in ids if id in self._windows}
