"""The tools that name or keep a Python project's environment, as data.

`FILE` and `FILE:table.key` are sought in a project's folder. `$NAME` is a variable of the user's.
"""

from collections.abc import Sequence
from dataclasses import dataclass

MARKS = ("pyvenv.cfg", "conda-meta")
"""An environment holds one of these."""
USUAL_FOLDERS = (".venv", "venv", ".env", "env", ".conda", "envs", ".pixi/envs/default")


@dataclass(frozen=True)
class Manager:
    name: str
    makes: str
    """How a person makes the environment."""
    signs: Sequence[str] = ()
    """A project with one of these should have an environment of this tool's."""
    named: Sequence[Sequence[str]] = ()
    """Where the project names its environment or interpreter, each in parts of a path."""
    lists: Sequence[str] = ()
    """The tool's own lists of environments."""
    ask: Sequence[str] = ()
    """Commands that print environments, offline and without making one."""
    called: Sequence[str] = ()
    """Where those hold the environments of all projects: the name of this one's."""
    ask_folder: str = ""
    """A command that prints where an environment would be made."""
    settings_variable: str = ""
    """That command would make the user's settings, so without any it gets a folder of ours."""
    reads: Sequence[str] = ()
    """The other files and folders that decide the answer."""
    needs: Sequence[str] = ()
    """Asking would create one of these. While none exists, the tool has never been used."""
    runs_code: Sequence[str] = ()
    """With one of these, asking would run or install what the project names."""
    serves: Sequence[str] = ()
    """It may also keep an environment for a project that has only one of these."""
    runs: str = ""
    """How a person runs a program in the environment."""


_PYRIGHT = (
    "pyrightconfig.json:",
    "pyproject.toml:tool.pyright.",
    "pyproject.toml:tool.basedpyright.",
)
_CONDA_FILES = ("environment.yml", "environment.yaml")
_MAC = "$HOME/Library/Application Support"

MANAGERS = (
    Manager(
        "pyright",
        "Make it, or correct `venvPath` and `venv`.",
        named=[(f"{table}venvPath", f"{table}venv") for table in _PYRIGHT],
    ),
    Manager(
        "ty",
        "Make it, or correct `environment.python`.",
        named=[["ty.toml:environment.python"], ["pyproject.toml:tool.ty.environment.python"]],
    ),
    Manager(
        "uv",
        "Run `uv sync`.",
        signs=["uv.lock", "pyproject.toml:tool.uv.workspace"],
        named=[["$UV_PROJECT_ENVIRONMENT"]],
        runs="uv run",
    ),
    # `pdm info` would make an environment, and older versions load the project's plugins.
    Manager(
        "PDM",
        "Run `pdm install`.",
        signs=["pdm.lock", ".pdm-python"],
        named=[[".pdm-python:text"]],
        runs="pdm run",
    ),
    # `env info` misses an environment whose Python is not the first on PATH.
    Manager(
        "Poetry",
        "Run `poetry install`.",
        signs=["poetry.lock", "poetry.toml", "pyproject.toml:tool.poetry"],
        ask=["poetry --no-plugins --no-ansi env list --full-path"],
        ask_folder="poetry --no-plugins --no-ansi config virtualenvs.path",
        settings_variable="POETRY_CONFIG_DIR",
        reads=[
            *("$POETRY_CONFIG_DIR/config.toml", "$XDG_CONFIG_HOME/pypoetry/config.toml"),
            *("$HOME/.config/pypoetry/config.toml", f"{_MAC}/pypoetry/config.toml"),
        ],
        runs="poetry run",
    ),
    Manager(
        "Pipenv",
        "Run `pipenv install --dev`.",
        signs=["Pipfile"],
        ask=["pipenv --venv"],
        reads=[".venv", ".env"],
        needs=[
            *("$WORKON_HOME", "$XDG_DATA_HOME/virtualenvs"),
            *("$HOME/.local/share/virtualenvs", "$HOME/.virtualenvs"),
        ],
        runs="pipenv run",
    ),
    Manager(
        "Hatch",
        "Run `hatch env create`.",
        signs=["hatch.toml:envs", "pyproject.toml:tool.hatch.envs"],
        serves=["pyproject.toml"],
        ask=["hatch --no-color env find"],
        needs=[
            *("$HATCH_CONFIG", "$XDG_CONFIG_HOME/hatch/config.toml"),
            *("$HOME/.config/hatch/config.toml", f"{_MAC}/hatch/config.toml"),
            "$HOME/AppData/Local/hatch/config.toml",
        ],
        runs_code=["hatch.toml:env", "pyproject.toml:tool.hatch.env"],
        runs="hatch run",
    ),
    Manager(
        "conda",
        "Run `conda env create`.",
        signs=_CONDA_FILES,
        named=[[f"{file}:prefix"] for file in _CONDA_FILES],
        lists=["$HOME/.conda/environments.txt"],
        ask=[f"{program} env list --json" for program in ("micromamba", "mamba", "conda")],
        called=[f"{file}:name" for file in _CONDA_FILES],
        runs="conda run -n NAME",
    ),
)

VARIABLES = (
    *("HOME", "XDG_CONFIG_HOME", "XDG_DATA_HOME", "XDG_CACHE_HOME", "UV_PROJECT_ENVIRONMENT"),
    *("POETRY_HOME", "POETRY_CACHE_DIR", "POETRY_CONFIG_DIR", "POETRY_VIRTUALENVS_PATH"),
    *("POETRY_VIRTUALENVS_CREATE", "WORKON_HOME", "PIPENV_CUSTOM_VENV_NAME", "PIPENV_PYTHON"),
    *("HATCH_CONFIG", "HATCH_DATA_DIR", "HATCH_ENV_TYPE_VIRTUAL_PATH"),
    *("CONDA_DEFAULT_ENV", "CONDA_ENVS_PATH", "MAMBA_ROOT_PREFIX"),
)
"""Those that decide an answer. The tools get no others: many of theirs hold credentials."""
