"""When open documents are checked, what the editor is shown, and what reaches the gate."""

import asyncio
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Any

from lspgate.api import Attempt, Call, Failure, SourceFile, Verdict
from lspgate.api.editors import Child, PrivateServers, Raw, Report
from lspgate_compositor.access import Access
from lspgate_compositor.documents import Document, Documents
from lspgate_compositor.editor import Editor
from lspgate_compositor.findings import Findings, notice
from lspgate_compositor.peer import Peer

PUBLISH = "textDocument/publishDiagnostics"

MERGE_SECONDS = 0.1
_EDITED_DELAY = 0.02
"""A completion that follows a keystroke gets to the server ahead of the check."""
_DEPENDENT_DELAY = 0.25
_WATCH_SECONDS, _FAR_WATCH_SECONDS = 0.5, 2


@dataclass(eq=False)
class _State:
    """What is kept of an open document between its checks."""

    task: "asyncio.Task[Any] | None" = None
    children: Sequence[Child] = ()
    reports: dict[Child, Report] = field(default_factory=dict)
    shown: Raw | None = None
    checked: object = None
    """The disk and the settings at the last check."""
    recorded: object = None
    """The same, when the gate last got a whole verdict."""


class Publisher:
    def __init__(
        self,
        peer: Peer,
        access: Access,
        documents: Documents,
        editor: Editor,
        servers: PrivateServers,
    ) -> None:
        self._peer = peer
        self._access = access
        self._documents = documents
        self._editor = editor
        self._servers = servers
        self._states: dict[Document, _State] = {}

    def edited(self, document: Document) -> None:
        """It was opened, changed or saved."""
        state = self._states.setdefault(document, _State())
        self._recheck_dependents(state.children, document)
        self._schedule(document, _EDITED_DELAY)

    def closed(self, document: Document) -> None:
        state = self._states.pop(document)
        if state.task:
            state.task.cancel()
        self._peer.notify(PUBLISH, {"uri": document.uri, "diagnostics": []})
        self._recheck_dependents(state.children, document)

    async def pull(self, call: Call, uri: str) -> Raw:
        """`textDocument/diagnostic`: the whole verdict, for a client that wants to wait for it."""
        path = await call.place.admit(self._documents.uris.path(uri))
        async with self._access.gated(call, _checking(path)):
            file = await self._documents.read(call, path)
            with Findings(call, file, await self._servers.server_set(call, path)) as findings:
                if findings.pending:
                    await asyncio.wait(findings.pending)
                return {"kind": "full", "items": self._documents.for_editor(findings.items())}

    async def watch(self) -> None:
        """Check again when files or settings change behind the editor's back."""
        seconds = _WATCH_SECONDS
        while True:
            await asyncio.sleep(seconds)
            if not self._states:
                continue
            with suppress(Failure):
                call = await self._access.enter()
                seconds = _WATCH_SECONDS if call.place.on_host else _FAR_WATCH_SECONDS
                now = await _inputs(call)
                for document, state in self._states.items():
                    if state.checked != now and state.task and state.task.done():
                        self._schedule(document, 0)

    def _recheck_dependents(self, children: Sequence[Child], cause: Document) -> None:
        """Whatever shares a server with a changed buffer may depend on it."""
        for document, state in self._states.items():
            if document is not cause and any(child in children for child in state.children):
                self._schedule(document, _DEPENDENT_DELAY)

    def _schedule(self, document: Document, delay: float) -> None:
        state = self._states[document]
        if state.task:
            state.task.cancel()
        state.task = self._peer.spawn(self._refresh(document, state, delay))

    async def _refresh(self, document: Document, state: _State, delay: float) -> None:
        await asyncio.sleep(delay)
        state.checked = None
        try:
            call = await self._access.enter()
            state.checked = await _inputs(call)
            named = document.path or self._documents.uris.path(document.uri)
            path = await call.place.admit(named)
            async with self._access.gated(call, _checking(path)):
                verdict, seen = await self._check(call, document, state, path)
        except Failure as failure:
            if failure.reason == "unavailable":
                state.checked = None
            self._publish(document, state, [notice(failure)], version=document.version)
        else:
            await self._record(call, state, verdict, seen)

    async def _check(
        self, call: Call, document: Document, state: _State, path: str
    ) -> tuple[Verdict, list[SourceFile]]:
        """Publish the findings. Returns their verdict, and the buffers that it rests on."""
        file = await self._documents.read(call, path)
        server_set = await self._servers.server_set(call, path)
        is_new, state.children = not state.children, server_set.children
        if is_new and server_set.children and not await _saved(call, file):
            self._recheck_dependents(server_set.children, document)
        seen = self._seen(call, file, server_set.children)
        with Findings(call, file, server_set) as findings:
            if findings.pending:
                await asyncio.wait(findings.pending, timeout=MERGE_SECONDS)
            while findings.pending:
                self._publish_early(document, state, findings)
                await asyncio.wait(findings.pending, return_when=asyncio.FIRST_COMPLETED)
            call.host.authenticate(call.caller.token)
            state.reports = findings.answered
            self._publish(document, state, findings.items(), version=document.version)
            for child in server_set.children:
                self._editor.register(child)
            verdict = findings.verdict()
        for note in (*call.config.notes, *verdict.notes):
            self._access.tell(note)
        return verdict, seen

    def _publish_early(self, document: Document, state: _State, findings: Findings) -> None:
        """A slow server's earlier findings stay up, or they would flicker at each keystroke."""
        state.reports |= findings.answered
        late = findings.late
        earlier = [state.reports[child] for child in late if child in state.reports]
        items = findings.items(earlier)
        if self._documents.for_editor(items) != (state.shown or {}).get("diagnostics", []):
            is_current = not any(report.items for report in earlier)
            version = {"version": document.version} if is_current else {}
            self._publish(document, state, items, pending=[child.id for child in late], **version)

    def _publish(self, document: Document, state: _State, items: list[Raw], **more: Any) -> None:
        params = {"uri": document.uri, "diagnostics": self._documents.for_editor(items), **more}
        if params != state.shown:
            state.shown = params
            self._peer.notify(PUBLISH, params)

    async def _record(
        self, call: Call, state: _State, verdict: Verdict, seen: Sequence[SourceFile]
    ) -> None:
        """Tell the gate, if the document is saved. No unsaved text may have a part in that."""
        own, *others = seen
        if state.recorded == state.checked or (saved := await _saved(call, own)) is None:
            return
        is_pure = all([await _saved(call, other) for other in others])
        if is_pure and self._seen(call, own, state.children) == seen:
            verdict = replace(verdict, digest=saved.digest)
            await call.host.notify("lspgate_verdicts", call=call, verdicts=[verdict])
        else:
            [servers] = call.host.collect("lspgate_language_servers")
            [verdict] = await servers.verdicts(call, [own.path])
        state.recorded = None if verdict.gaps else state.checked

    def _seen(self, call: Call, own: SourceFile, children: Sequence[Child]) -> list[SourceFile]:
        """A document's buffer, then the others that its servers see."""
        buffers, path = self._documents.buffers, own.path
        others = [p for p in buffers if p != path and any(one.sees(call, p) for one in children)]
        return [buffers.get(path, own), *(buffers[other] for other in sorted(others))]


def _checking(path: str) -> Attempt:
    return Attempt("action", "LspDiagnostics", paths=[path])


async def _inputs(call: Call) -> object:
    journal = await call.journal()
    return call.config, journal, journal.cursor


async def _saved(call: Call, buffer: SourceFile) -> SourceFile | None:
    """The file on disk, if it says what the buffer says. Editors hide a BOM and line ends."""
    with suppress(Failure):
        file = await call.read(buffer.path)
        if file.lines == buffer.lines:
            return file
    return None
