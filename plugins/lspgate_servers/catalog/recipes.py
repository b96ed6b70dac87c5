"""What a record's `install` table asks for."""

import tomllib
from functools import cache
from importlib.resources import files
from pathlib import PureWindowsPath
from typing import Annotated

from pydantic import AfterValidator, Field

from lspgate.api import Table


class Runtime(Table):
    conda: str
    programs: list[str]
    """The place must have them all. The first tells its version when given `ask`."""
    ask: list[str] = ["--version"]
    versions: str
    home: str | None = None
    """A variable that names its folder, and goes before PATH."""


@cache
def runtimes() -> dict[str, Runtime]:
    tables = tomllib.loads(files(__package__).joinpath("runtimes.toml").read_text("utf-8"))
    return {name: Runtime.model_validate(table) for name, table in tables.items()}


def _known(name: str) -> str:
    if name not in runtimes():
        raise ValueError(f"the runtimes are {', '.join(runtimes())}")
    return name


def _inside(path: str) -> str:
    parsed = PureWindowsPath(path)  # It knows both separators.
    if parsed.anchor or ".." in parsed.parts:
        raise ValueError("give a relative path without `..`")
    return path


Requirement = Annotated[str, Field(pattern=r"^[^-]")]
"""An installer would take a leading dash for an option."""
CondaSpec = Annotated[str, Field(pattern=r"^\w[\w.+=<>!*, -]*$")]
"""It names no channel and no URL."""
InPrefix = Annotated[str, AfterValidator(_inside)]


class Install(Table):
    """Pinned packages, as each ecosystem's own installer spells them."""

    npm: list[Requirement] = []
    pip: list[Requirement] = []
    go: list[Requirement] = []
    conda: list[CondaSpec] = []
    runtimes: list[Annotated[str, AfterValidator(_known)]] = []
    """What it runs on. `npm` implies node, and `go` implies Go."""
    folders: list[InPrefix] = []
    """Where the conda packages keep the program, if not in the usual folders."""
    activate: bool = True
    """False where it finds its own runtime, and the user's must stay the project's."""
    files: dict[InPrefix, str] = {}
    """Texts that the conda packages lack."""

    @property
    def packages(self) -> list[str]:
        return [*self.npm, *self.pip, *self.go, *self.conda]

    @property
    def runs_on(self) -> dict[str, Runtime]:
        names = [*["node"] * bool(self.npm), *["go"] * bool(self.go), *self.runtimes]
        return {name: runtimes()[name] for name in names}

    def brings(self, program: str) -> bool:
        return any(program in runtime.programs for runtime in self.runs_on.values())
