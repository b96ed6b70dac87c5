"""The Python environment of a file: that of the nearest project above it, or else the caller's."""

from collections.abc import Awaitable, Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from lspgate.api import CheckerResult, Place
from lspgate.api.nested import value_at
from lspgate_projects.asking import Answer, Answers, Question, at_home
from lspgate_projects.managers import MANAGERS, MARKS, USUAL_FOLDERS, VARIABLES, Manager

NAMES = {
    *(f"{folder}/{mark}" for folder in USUAL_FOLDERS for mark in MARKS),
    *(
        sign.partition(":")[0]
        for manager in MANAGERS
        for signs in (manager.signs, *manager.named)
        for sign in signs
        if not sign.startswith("$")
    ),
}
"""All that is looked for in each folder."""
_UNRESOLVED = ("unresolved-import", "reportMissingImports", "import-not-found", "import-untyped")


@dataclass(frozen=True)
class PythonEnvironment:
    folder: str | None = None
    is_conda: bool = False
    problem: str = ""
    """Why this is not the one that the project configures, with the next step."""
    is_hidden: bool = False
    """The project's own may exist, so an import that fails here may be right."""


def explain_imports(part: CheckerResult, environment: PythonEnvironment | None) -> CheckerResult:
    """Say why a module may not be found. In a hidden environment it may be, so that is no error."""
    failed = {found for found in part.diagnostics if found.code in _UNRESOLVED}
    if not (failed and environment and environment.problem):
        return part
    doubted = failed if environment.is_hidden else ()
    found = [replace(d, severity="warning") if d in doubted else d for d in part.diagnostics]
    return replace(part, diagnostics=found, notes=[*part.notes, environment.problem])


@dataclass
class Search:
    """One search, from the nearest of `folders` upwards."""

    place: Place
    folders: Sequence[str]
    existing: Callable[[Sequence[str]], Awaitable[list[str]]]
    document: Callable[[str], Awaitable[dict[str, Any]]]
    which: Callable[[Sequence[str], Sequence[str], Sequence[str]], Awaitable[dict[str, str]]]
    answers: Answers
    is_trusted: bool
    _problems: list[tuple[Manager, str, bool]] = field(default_factory=list)

    async def run(self) -> PythonEnvironment:
        place = self.place
        await self.existing([place.rules.join(f, name) for f in self.folders for name in NAMES])
        # The tools themselves use an active environment, but for conda's base, which always is.
        given = await place.variables() if place.caller_venv else {}
        is_base = given.get("CONDA_DEFAULT_ENV") == "base" and not given.get("VIRTUAL_ENV")
        may_ask = place.venvs is None and (is_base or not place.caller_venv)
        found = await self._nearest(may_ask)
        # What a checker names is missing even where another environment is found.
        is_served = found or (place.caller_venv and not is_base)
        problems = [each for each in self._problems if not (is_served and each[0].signs)]
        _, problem, is_hidden = max(problems, key=lambda each: each[2], default=(None, "", False))
        folder = found or place.caller_venv
        is_conda = bool(folder) and await self._marks(str(folder)) == ["conda-meta"]
        return PythonEnvironment(folder, is_conda, problem, is_hidden)

    async def _nearest(self, may_ask: bool) -> str | None:
        for folder in self.folders:
            users = [m for m in MANAGERS if not m.signs or await self._first(folder, m.signs)]
            usual = [self.place.rules.join(folder, name) for name in USUAL_FOLDERS]
            found = await self._named(folder, users) or await self._first_made(usual)
            for manager in (user for user in users if user.signs and may_ask):
                found = found or await self._asked(folder, manager, is_expected=True)
            if found:
                return self._keep(folder, found)
        for manager in MANAGERS if may_ask else ():
            served = [
                folder for folder in self.folders if await self._first(folder, manager.serves)
            ]
            if served and (found := await self._asked(served[0], manager, is_expected=False)):
                return self._keep(served[0], found)
        return None

    async def _named(self, folder: str, managers: Sequence[Manager]) -> str | None:
        rules = self.place.rules
        if self.place.venvs is not None:
            return self.place.venvs.get(folder)
        for manager, signs in ((m, signs) for m in managers for signs in m.named):
            parts = [await self._first(folder, [sign]) for sign in signs]
            if not all(isinstance(part, str) for part in parts):
                continue
            variables = await self._variables()
            path = rules.join(folder, *(at_home(part, variables) for part in parts))
            if found := await self._first_made(list(self._prefixes(path))):
                return found
            await self.answers.expect(self.place, list(self._prefixes(path)))
            if self._is_sandbox and not self.place.boundary(path):
                self._note_unseen(folder, manager)
            elif not await self.existing([path]):
                shown = rules.relative(path, self.folders[-1])
                told = (
                    f"The environment {shown}, which is named for {manager.name}, does not exist."
                )
                self._problems.append((manager, f"{told} {manager.makes}", False))
        return None

    async def _asked(self, folder: str, manager: Manager, *, is_expected: bool) -> str | None:
        name, answer, way = await self._first(folder, manager.called), Answer(), manager.makes
        if manager.ask and (name or not manager.called):
            if self._is_sandbox:
                if is_expected:
                    self._note_unseen(folder, manager)
                return None
            variables, wanted = await self._variables(), [each.split()[0] for each in manager.ask]
            # Never from the project's own folders. An agent's PATH may lack pipx's.
            last = [f"{variables['HOME']}/.local/bin"] if "HOME" in variables else []
            programs = await self.which(wanted, (), last)
            way = way if programs else f"{wanted[-1]} is not on PATH. {way}"
            if programs or manager.lists:
                facts = (variables, self.is_trusted, name, programs)
                answer = await self.answers.to(Question(self.place, manager, folder, *facts))
        if answer.obstacle:
            self._problems.append((manager, answer.obstacle, True))
        elif is_expected and not answer.folder:
            absent = f"No environment of {manager.name}'s was found for {self._shown(folder)}."
            self._problems.append((manager, f"{absent} {way}", False))
        return answer.folder

    def _note_unseen(self, folder: str, manager: Manager) -> None:
        way = f"Run lspgate under `{manager.runs}`" if manager.runs else "Activate it"
        told = f"The sandbox cannot see {manager.name}'s environment for {self._shown(folder)}."
        self._problems.append((manager, f"{told} {way}: it sees an active one.", True))

    def _keep(self, folder: str, found: str) -> str:
        self.answers.in_use.setdefault((self.place.key, self.folders[-1]), {})[folder] = found
        return found

    async def _variables(self) -> dict[str, str]:
        given = await self.place.variables()
        return {name: given[name] for name in VARIABLES if given.get(name)}

    async def _first(self, folder: str, signs: Sequence[str]) -> Any:
        """The value of the first of these signs that the folder has; True for a plain file."""
        for name, _, keys in (sign.partition(":") for sign in signs):
            path = self.place.rules.join(folder, name)
            if name.startswith("$"):
                return (await self._variables()).get(name[1:])
            if await self.existing([path]):
                value = value_at(await self.document(path), keys) if keys else True
                if value is not None:
                    return value if isinstance(value, str) else True
        return None

    async def _first_made(self, folders: Sequence[str]) -> str | None:
        marks = {self.place.rules.join(f, mark): f for f in folders for mark in MARKS}
        return next((marks[mark] for mark in await self.existing(list(marks))), None)

    async def _marks(self, folder: str) -> list[str]:
        rules = self.place.rules
        return list(map(rules.name, await self.existing([rules.join(folder, m) for m in MARKS])))

    def _prefixes(self, path: str) -> Iterator[str]:
        """An interpreter lies in its environment's folder, or one below."""
        rules = self.place.rules
        yield path
        if rules.name(path).startswith(("python", "pypy")):
            yield from (rules.parent(path), rules.parent(rules.parent(path)))

    def _shown(self, folder: str) -> str:
        top = self.folders[-1]
        return "this project" if folder == top else self.place.rules.relative(folder, top)

    @property
    def _is_sandbox(self) -> bool:
        """The tools' folders are not shown there, and on the host they could run its code."""
        return self.place.installs_on_host
