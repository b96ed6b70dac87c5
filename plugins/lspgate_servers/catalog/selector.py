"""Remembers each folder's choice of servers for as long as it must hold."""

import time
from dataclasses import replace
from fnmatch import fnmatchcase
from typing import Any

from lspgate.api import Call, Change, Failure, Journal
from lspgate.api.journal import PerJournal
from lspgate.api.notebooks import is_notebook
from lspgate_projects.asking import Answers
from lspgate_projects.managers import VARIABLES
from lspgate_projects.model import ProjectCache
from lspgate_servers.catalog.auto_install import AutoInstalls
from lspgate_servers.catalog.choice import Selection
from lspgate_servers.catalog.components import Components
from lspgate_servers.catalog.context import Findings, ProjectContext
from lspgate_servers.catalog.endings import extension
from lspgate_servers.catalog.kinds import counts_as
from lspgate_servers.catalog.launch import Launch
from lspgate_servers.catalog.locator import Locator
from lspgate_servers.catalog.records import Catalog, catalog_of

_TRUSTED_SECONDS = 30
"""No journal tells of a program that appears on PATH."""


class _Memory:
    def __init__(self, journal: Journal, findings: Findings) -> None:
        self.began = time.monotonic()
        self.cursor = journal.cursor
        self.findings = findings
        self.selections: dict[tuple[str, str], Selection] = {}

    def holds(self, journal: Journal) -> bool:
        if time.monotonic() - self.began >= _TRUSTED_SECONDS:
            return False
        if journal.cursor == self.cursor:
            return True
        changes = journal.since(self.cursor)
        if changes is None or journal.packages_cursor > self.cursor:
            return False
        self.cursor = journal.cursor
        return not any(
            path in self.findings.exists
            or (
                change is not Change.CHANGED
                and any(fnmatchcase(path, f"*{pattern}") for pattern in self.findings.marked)
            )
            for path, change in changes.items()
        )


class Selector:
    def __init__(self) -> None:
        self._memories: PerJournal[dict[tuple[Any, ...], _Memory]] = PerJournal()
        self.auto_installs = AutoInstalls()
        self.answers = Answers()
        self.projects = ProjectCache()
        self.generation = 0
        """Counts the times that all choices were forgotten, as after an install."""

    async def select(self, call: Call, path: str, name: str | None = None) -> Selection:
        """The servers for an admitted file. Raises `Failure` where none could serve it.

        With `name`, those of a file of that name in its folder.
        """
        selection = await self.look(call, path, name)
        if not selection.missing or not self.auto_installs.apply_to(call):
            return selection
        setbacks = {
            id: await self.auto_installs.fetch(call, id, why) for id, why in selection.missing
        }
        selection = await self.look(call, path, name)
        missing = [(id, setbacks.get(id) or why) for id, why in selection.missing]
        return replace(selection, missing=missing)

    async def look(self, call: Call, path: str, name: str | None = None) -> Selection:
        """The same, but installing nothing."""
        place, catalog = call.place, catalog_of(call.config)
        if name is None and is_notebook(path) and not catalog.claim(place.rules.name(path)):
            told = "A notebook is only checked, not searched or navigated. Search its text."
            return Selection(missing=[("jupyter", Failure("unsupported-language", told))])
        folder, name = place.rules.parent(path), name or await counts_as(call, path)
        claim = catalog.claim(name)
        if language := catalog.unserved(name):
            return _unserved(catalog, language)
        if claim is None:
            raise Failure(
                "not-a-known-language",
                f"No server handles {extension(name) or name} files such as {call.show(path)}. "
                "If one exists, add a [[server]] for it to config.toml.",
            )
        journal = await call.journal(place.boundary(path) or folder)
        await self.notice_environments(call)
        memory = self._memory(call, journal)
        if (folder, claim) not in memory.selections:
            around = ProjectContext(place, journal, path, memory.findings)
            selection = await Components(place, catalog, around).select(name)
            if catalog.language_of_code(name) == "python":
                selection = replace(selection, python=await around.environment())
            if selection.missing and (not selection.launches or catalog.is_code(name)):
                # The user may be installing it right now, so look again next time.
                memory.findings.forget_programs()
                return selection
            memory.selections[folder, claim] = selection
        return memory.selections[folder, claim]

    async def notice_environments(self, call: Call) -> None:
        """Choose anew once a Python environment was made, or a tool would name another."""
        if await self.answers.drop_outdated(call):
            self._forget_choices()

    async def substitutes(
        self, call: Call, path: str, chosen: Selection, name: str | None = None
    ) -> list[Launch]:
        """The file's other main servers that are installed, for a request that its own lack."""
        place, taken = call.place, [launch.record.id for launch in chosen.launches]
        claimants = catalog_of(call.config).claimants(name or await counts_as(call, path))
        records = [r for r in claimants if r.enabled and r.tier == "primary" and r.id not in taken]
        # Servers that run on one package differ by its version, and the project has chosen that.
        records = [record for record in records if not record.package]
        journal = await call.journal(place.boundary(path) or place.rules.parent(path))
        findings = self._memory(call, journal).findings
        locator = Locator(place, ProjectContext(place, journal, path, findings), records)
        found = [await locator.launch(record) for record in records]
        return [launch for launch in found if isinstance(launch, Launch)]

    def forget(self) -> None:
        self.answers.forget()
        self._forget_choices()

    def _forget_choices(self) -> None:
        self._memories = PerJournal()
        self.generation += 1

    def _memory(self, call: Call, journal: Journal) -> _Memory:
        memories, view = self._memories.setdefault(journal, {}), view_of(call)
        if view not in memories or not memories[view].holds(journal):
            for old in [old for old, memory in memories.items() if not memory.holds(journal)]:
                del memories[old]
            findings = Findings(self.answers, self.projects, is_trusted=call.config.is_trusted)
            memories[view] = _Memory(journal, findings)
        return memories[view]


def _unserved(catalog: Catalog, language: str) -> Selection:
    if catalog.languages.get(language) == []:
        raise Failure("disabled", f"[languages] leaves {language} out.")
    told = (
        f"The catalog has no server for {language}. Add a [[server]] to config.toml, "
        f"or leave it out with `{language} = []` under [languages]."
    )
    return Selection(missing=[(language, Failure("unsupported-language", told))])


def view_of(call: Call) -> tuple[Any, ...]:
    """All of a call that decides a choice."""
    place, variables = call.place, map(call.caller.env.get, ("PATH", *VARIABLES))
    return place.key, place.root, call.config, place.caller_venv, *variables
