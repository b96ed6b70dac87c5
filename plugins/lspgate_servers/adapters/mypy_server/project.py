"""The project's own options, and the runs of mypy that cover its files."""

from __future__ import annotations

import io
import os
import re
import subprocess
import sys
from dataclasses import dataclass

from mypy.main import process_options
from mypy.modulefinder import BuildSource
from mypy.options import Options

from .files import Files

_OUTPUT = ["--show-error-end", "--show-error-codes", "--show-absolute-path", "--no-pretty"]
_OUTPUT += ["--hide-error-context", "--no-error-summary", "--soft-error-limit=-1"]
_ENVIRONMENT_MARKS = ("pyvenv.cfg", "conda-meta")


class NoVerdict(Exception):
    """The message names the cause and the next step."""


@dataclass
class Project:
    options: Options
    runs: list[list[BuildSource]]
    """The first is the main one. The others hold modules whose names it already has."""


def flags_for(cache: str, python: str | None) -> list[str]:
    """For output that can be read, and for the project's Python where mypy runs on another."""
    flags, options = [*_OUTPUT, "--cache-dir", cache], _read([], Files())[1]
    if python and python != sys.executable and options.python_executable == sys.executable:
        flags += ["--python-executable", python]
        if options.python_version == sys.version_info[:2]:
            ask = [python, "-I", "-c", "import sys; print('%d.%d' % sys.version_info[:2])"]
            flags += ["--python-version", subprocess.check_output(ask, text=True).strip()]
    if not (options.files or options.packages or options.modules):
        for name in os.listdir():
            if any(os.path.exists(os.path.join(name, mark)) for mark in _ENVIRONMENT_MARKS):
                flags += ["--exclude", f"^{re.escape(name)}/"]
        flags += [f"--exclude={pattern}" for pattern in options.exclude]
        flags.append(".")
    return flags


def load(flags: list[str], files: Files) -> Project:
    sources, options = _read(flags, files)
    # Reports would be written into the project, and workers would read the disk.
    unwanted: dict[str, object]
    unwanted = {"report_dirs": {}, "junit_xml": None, "num_workers": 0, "output": None}
    for name, value in unwanted.items():
        if hasattr(options, name):
            setattr(options, name, value)
    return Project(options, _apart(sources) if flags[-1] == "." else [sources])


def _read(flags: list[str], files: Files) -> tuple[list[BuildSource], Options]:
    said = io.StringIO()
    try:
        sources, options = process_options(flags, said, said, bool(flags), fscache=files)
        if options.config_file or not said.getvalue():
            return sources, options
    except SystemExit:
        pass
    cause = said.getvalue().rpartition("mypy: error: ")[2].strip()[:500]
    raise NoVerdict(f"mypy cannot run: {cause}\nFix its configuration, or set its `files`.")


def _apart(sources: list[BuildSource]) -> list[list[BuildSource]]:
    """One run refuses two modules of one name, such as two `conftest.py`."""
    folders: dict[str, list[BuildSource]] = {}
    for source in sources:
        folders.setdefault(source.base_dir or "", []).append(source)
    runs: list[list[BuildSource]] = [[]]
    taken: set[str] = set()
    for _, own in sorted(folders.items(), key=lambda each: (each[0].count(os.sep), each[0])):
        names = {source.module for source in own}
        if taken.isdisjoint(names):
            taken |= names
            runs[0] += own
        else:
            runs.append(own)
    return runs
