"""Asking a tool for a project's environment, once for as long as its answer must hold."""

import asyncio
import re
import time
from collections.abc import Hashable, Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from string import Template

from lspgate.api import Call, Failure, Place
from lspgate.api.nested import value_at
from lspgate_projects.managers import MARKS, Manager
from lspgate_projects.settings_files import parse, read_text
from lspgate_projects.stamps import Stamps

_SECONDS = 30
_RETRY_SECONDS = 60
_ACTIVE = " (Activated)"
_PATH = re.compile(rf'\s*"?((?:/|[A-Za-z]:\\).*?)(?:",?|{re.escape(_ACTIVE)})?\s*')
_QUIET = {"PYTHONSAFEPATH": "1", "PIPENV_NOSPIN": "1", "COLUMNS": "4096"}
"""A Python that a tool starts must not import the project's modules."""


@dataclass(frozen=True)
class Answer:
    folder: str | None = None
    obstacle: str = ""
    """Why the tool could not tell, with the next step. An environment may exist all the same."""


@dataclass(eq=False)
class Question:
    place: Place
    manager: Manager
    folder: str
    variables: Mapping[str, str]
    is_trusted: bool
    name: str | None
    """Of the environment, where the tool lists those of all projects."""
    programs: Mapping[str, str]
    stamps: Stamps = field(default_factory=Stamps)
    expires: float = float("inf")

    @property
    def key(self) -> Hashable:
        facts = (*self.variables.items(), *self.programs.items(), self.is_trusted, self.name)
        return self.manager.name, self.folder, facts

    async def answer(self) -> Answer:
        place, manager = self.place, self.manager
        own = (sign.partition(":")[0] for sign in (*manager.signs, *manager.serves))
        needs, lists = self._paths(manager.needs), self._paths(manager.lists)
        await self.stamps.add(place, [*self._paths([*own, *manager.reads]), *needs, *lists])
        if needs and not any(await place.kinds(needs)):
            return Answer()
        for path in lists:
            if found := await self._first_made(await read_text(place, path) or ""):
                return Answer(found)
        commands = [command for command in manager.ask if command.split()[0] in self.programs]
        if commands and not self.is_trusted and await self._runs_code():
            cause = "was not asked, since it would run plugins that the project names"
            return Answer(None, f"{manager.name} {cause}. Read them, then run `lspgate trust`.")
        try:
            async with asyncio.timeout(_SECONDS):
                return await self._ask(commands[0]) if commands else Answer()
        except TimeoutError:
            self.expires = time.monotonic() + _RETRY_SECONDS
            return Answer(None, f"`{commands[0]}` gave no answer within {_SECONDS} s. Try it.")

    async def _ask(self, command: str) -> Answer:
        place, manager = self.place, self.manager
        found = await self._first_made(await self._run(command))
        if found is None and manager.ask_folder:
            has_settings = any(await place.kinds(self._paths(manager.reads)))
            spare = {manager.settings_variable: place.rules.join(place.cache_folder, "tools")}
            homes = _paths_in(await self._run(manager.ask_folder, {} if has_settings else spare))
            await self.stamps.add(place, homes)
            # One that was made between the two commands would never be noticed.
            if homes and any(await place.kinds(homes)):
                found = await self._first_made(await self._run(command))
        return Answer(found)

    async def _run(self, command: str, more: Mapping[str, str] | None = None) -> str:
        program, *arguments = command.split()
        argv, env = (
            [self.programs[program], *arguments],
            {**self.variables, **_QUIET, **(more or {})},
        )
        try:
            return (await self.place.run(argv, self.folder, env)).stdout.decode(errors="replace")
        except Failure as failure:
            if failure.reason != "server-error":
                raise
            return ""

    async def _first_made(self, listing: str) -> str | None:
        rules = self.place.rules
        folders = [rules.join(path) for path in _paths_in(listing)]
        for folder in (folder for folder in folders if self.name in (None, rules.name(folder))):
            marks = [rules.join(folder, mark) for mark in MARKS]
            # Poetry notes in envs.toml which of several is in use.
            beside = [rules.parent(folder), rules.join(rules.parent(folder), "envs.toml")]
            await self.stamps.add(self.place, [*marks, *beside])
            if any(await self.place.kinds(marks)):
                return folder
        return None

    async def _runs_code(self) -> bool:
        """A file that cannot be read here may say anything to the tool."""
        rules, signs = self.place.rules, self.manager.runs_code
        # Without a manifest here, the tool would take one from above.
        if signs and not any(await self.place.kinds(self._paths(self.manager.serves))):
            return True
        for name, _, keys in (sign.partition(":") for sign in signs):
            path = rules.join(self.folder, name)
            if (await self.place.kinds([path]))[0]:
                text = await read_text(self.place, path)
                table = None if text is None else parse(name, text)
                if table is None or value_at(table, keys):
                    return True
        return False

    def _paths(self, templates: Iterable[str]) -> list[str]:
        paths = []
        for template in templates:
            with suppress(KeyError):
                path = Template(template).substitute(self.variables)
                paths.append(self.place.rules.join(self.folder, at_home(path, self.variables)))
        return paths


class Answers:
    def __init__(self) -> None:
        self._known: dict[str, dict[Hashable, tuple[Question, asyncio.Task[Answer]]]] = {}
        self._awaited: dict[tuple[str, str], Stamps] = {}
        self.in_use: dict[tuple[str, str], dict[str, str]] = {}
        """By place and tree, the environment last found for each project."""

    async def to(self, question: Question) -> Answer:
        known = self._known.setdefault(question.place.key, {})
        if question.key not in known:
            known[question.key] = question, asyncio.create_task(question.answer())
        try:
            # Shielded, because other calls wait for the same answer.
            return await asyncio.shield(known[question.key][1])
        except Failure:
            known.pop(question.key, None)
            raise

    async def expect(self, place: Place, folders: Iterable[str]) -> None:
        """Notice when an environment is made in one of these folders."""
        marks = [place.rules.join(folder, mark) for folder in folders for mark in MARKS]
        await self._awaited.setdefault((place.key, place.root), Stamps()).add(place, marks)

    async def drop_outdated(self, call: Call) -> bool:
        """Forget the workspace's answers that may no longer hold. True if there were any."""
        known, dropped = self._known.get(call.place.key, {}), False
        site = call.place.key, call.place.root
        if site in self._awaited and await self._awaited[site].differ(call):
            dropped = self._awaited.pop(site, None) is not None
        for key, (question, task) in list(known.items()):
            if task.done() and call.place.boundary(question.folder):
                is_old = question.expires < time.monotonic() or await question.stamps.differ(call)
                dropped |= is_old and known.pop(key, None) is not None
        return dropped

    def forget(self) -> None:
        self._known.clear()


def at_home(path: str, variables: Mapping[str, str]) -> str:
    return variables.get("HOME", "~") + path[1:] if path.startswith("~/") else path


def _paths_in(listing: str) -> list[str]:
    lines = sorted(listing.splitlines(), key=lambda line: _ACTIVE not in line)
    return [found[1] for found in map(_PATH.fullmatch, lines) if found]
