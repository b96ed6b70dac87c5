"""Each file's verdict, from runs that hold until a file changes."""

from __future__ import annotations

import os
import traceback
from typing import Any

from . import findings
from .files import Files
from .project import NoVerdict, flags_for, load
from .runs import Daemon, Outcome, run_once


class Outside(NoVerdict):
    """The project's own run does not judge the file."""


class Checker:
    def __init__(self, cache: str, python: str | None) -> None:
        self.files = Files()
        self._settings = cache, python
        self._flags: list[str] = []
        self._runs: list[list[Any]] = []
        self._run_of: dict[str, int] = {}
        self._daemon: Daemon | None = None
        self._outcomes: dict[int, tuple[Outcome, dict[str, Any]]] = {}

    def note_change(self, path: str, came_or_went: bool = False) -> None:
        self.files.changes[self.files.key(path)] += 1
        self._outcomes.clear()
        if came_or_went:
            self._runs = []

    def diagnose(self, path: str) -> list[dict[str, Any]]:
        key = self.files.key(path)
        for _ in range(2):
            outcome, found = self._outcome_for(key)
            if outcome.judged is None:
                if not any(match["kind"] == "error" for match in found.get(key, ())):
                    raise NoVerdict(_stopped(outcome))
            elif key not in outcome.judged:
                raise Outside(
                    "The project's mypy run leaves it out. See its `files` and `exclude`."
                )
            elif outcome.judged[key] != self.files.hash_digest(path):
                self.note_change(path)
                continue
            return findings.diagnostics(found.get(key, []), self.files.read(path))
        raise NoVerdict("mypy checked another text than the one that it was given. Ask again.")

    def _outcome_for(self, key: str) -> tuple[Outcome, dict[str, Any]]:
        files = self.files
        files.flush()
        if not self._runs:
            self._flags = self._flags or flags_for(*self._settings)
            self._runs = load(self._flags, files).runs
            numbered = ((n, source) for n, run in enumerate(self._runs) for source in run)
            self._run_of = {files.key(source.path): n for n, source in numbered if source.path}
        number = self._run_of.get(key, 0)
        if number not in self._outcomes:
            outcome = run_once(self._flags, files, number) if number else self._run_warm()
            self._outcomes[number] = outcome, findings.by_file(outcome.lines, files)
        return self._outcomes[number]

    def _run_warm(self) -> Outcome:
        try:
            self._daemon = self._daemon or Daemon(self._flags, self.files)
            return self._daemon.run(self._runs[0])
        except (Exception, SystemExit):
            traceback.print_exc()
            self._daemon = None
            return run_once(self._flags, self.files, 0)


def _stopped(outcome: Outcome) -> str:
    first = next((line for line in outcome.lines if "error: " in line), "an error")
    first = first.replace(os.getcwd() + os.sep, "")[:300]
    return f"mypy stopped at {first}\nIt checks nothing else until that is fixed."
