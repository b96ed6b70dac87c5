"""One account's sandbox for one workspace: what is kept from call to call."""

import asyncio
import os
import time
from collections.abc import Hashable, Iterable
from dataclasses import dataclass
from pathlib import Path

from lspgate.api import Change, Failure, Journal, Place
from lspgate.remote.helper import Helper, as_json
from lspgate.system import files
from lspgate_managed.bubblewrap.view import PYTHON, WORKSPACE, Layout

_GUEST = f"""import sys
files = sys.modules["{files.__name__}"] = type(sys)("files")
exec({Path(files.__file__).read_text("utf-8")!r}, vars(files))
{Path(__file__).with_name("guest.py").read_text("utf-8")}"""
"""The sandbox may not see lspgate's installation, so the helper brings the module that it needs."""
_VIEWS = 4
"""Callers with different PATHs see different programs. This many views are kept."""


@dataclass(frozen=True)
class View:
    command: list[str]
    """bubblewrap and its arguments, up to those of one program."""
    helper: Helper


class Sandbox:
    def __init__(self) -> None:
        self.used = time.monotonic()
        self._views: dict[Hashable, View] = {}
        self._lock = asyncio.Lock()
        self._journals: dict[str, _SandboxJournal] = {}

    async def view(self, layout: Layout, host: Place, source: Journal) -> View:
        """The view for this caller, made anew when programs or packages came or went."""
        self.used = time.monotonic()
        workspace = layout.request.workspace
        stamp = (
            *(id(source), source.packages_cursor, layout.venv),
            *_stamps([workspace, f"{workspace}/.git"], "st_ino"),
            *_stamps([*layout.search_path(), *map(str, layout.servers.glob("*"))], "st_mtime_ns"),
        )
        view = self._views.get(stamp)
        if view is None or view.helper.lost.done():
            return await asyncio.shield(self._build(stamp, layout, host, source))
        return view

    async def _build(self, stamp: Hashable, layout: Layout, host: Place, source: Journal) -> View:
        async with self._lock:
            view = self._views.pop(stamp, None)
            if view is None or view.helper.lost.done():
                if view is not None:
                    await view.helper.process.close()
                view = await _start(layout, host, source)
            self._views[stamp] = view
            if len(self._views) > _VIEWS:
                await _stop(self._views.pop(next(iter(self._views))))
            return view

    def journal(self, layout: Layout, source: Journal) -> Journal:
        inside = self._journals.get(source.root)
        if inside is None or inside.source is not source:
            inside = self._journals[source.root] = _SandboxJournal(layout, source)
        return inside.refresh(layout)

    def is_held(self) -> bool:
        return any(inside.journal.subscribers for inside in self._journals.values())

    async def close(self) -> None:
        for inside in self._journals.values():
            inside.source.subscribers.discard(inside)
        async with self._lock:
            await asyncio.gather(*map(_stop, self._views.values()))


class _SandboxJournal:
    """The host's journal of the workspace, in the sandbox's spelling."""

    def __init__(self, layout: Layout, source: Journal) -> None:
        self.source = source
        self.journal = Journal(layout.inside(source.root), map(layout.inside, source.files))
        self.journal.links = set(map(layout.inside, source.links))
        self._cursor = source.cursor
        source.subscribers.add(self)

    def refresh(self, layout: Layout) -> Journal:
        source, journal = self.source, self.journal
        if source.packages_cursor > self._cursor or len(source.packages) != len(journal.packages):
            journal.packages = {layout.inside(at): link for at, link in source.packages.items()}
        changes = source.since(self._cursor, fleeting=True)
        if changes is None:
            journal.forget(map(layout.inside, source.files))
        else:
            for path, change in changes.items():
                # In two steps, so that a file that went and came, or came and went, is told so.
                inside, exists = layout.inside(path), change is not Change.DELETED
                if change is not Change.CHANGED:
                    journal.record(inside, exists=not exists)
                journal.record(inside, exists=exists)
            if source.packages_cursor > self._cursor:
                journal.record_packages()
        if source.links_cursor > self._cursor:
            links = set(map(layout.inside, source.links))
            for link in links | journal.links:
                journal.record_link(link, exists=link in links)
        self._cursor = source.cursor
        return journal


async def _start(layout: Layout, host: Place, source: Journal) -> View:
    # A bwrap from the workspace would be the sandboxed code's own choice.
    found = (await host.which(["bwrap"])).get("bwrap")
    if found is None or layout.inside(found) != found:
        raise Failure(
            "unavailable",
            "`--on sandbox` needs bubblewrap, on Linux, and bwrap is not on PATH. Install the "
            "package `bubblewrap`, or attach a container with `lspgate sandbox add`.",
        )
    command = [found, *await asyncio.to_thread(layout.arguments, list(source.libraries))]
    python = [layout.inside(PYTHON), "-I", "-S", "-c", _GUEST]
    helper = Helper(await host.spawn([*command, "--", *python], "/"), as_json, "The sandbox")
    try:
        await helper.ask("kinds", WORKSPACE)
    except Failure:
        await helper.process.close()
        raise Failure(
            "unavailable",
            f"bubblewrap could not start a sandbox: {helper.lost.result()}. This system may forbid "
            "user namespaces; allow them for bwrap, or use `lspgate sandbox add`.",
        ) from None
    return View(command, helper)


async def _stop(view: View) -> None:
    # It answers what is still pending before it sees the end of its input.
    view.helper.process.end_input()
    await asyncio.wait([view.helper.lost], timeout=1)
    await view.helper.process.close()


def _stamps(paths: Iterable[str], field: str) -> list[tuple[str, int]]:
    stamps = []
    for path in paths:
        try:
            stamps.append((path, getattr(os.stat(path), field)))
        except OSError:
            continue
    return stamps
