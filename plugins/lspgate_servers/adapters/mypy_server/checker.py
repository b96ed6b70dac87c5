"""Each file's verdict, from runs that hold until a file changes."""

from __future__ import annotations

import os
import sys
import traceback
from typing import Any

from . import findings
from .files import Files
from .project import NoVerdict, flags_for, load
from .runs import Daemon, Outcome, run_once

_MAX_CRASHES = 3


class Outside(NoVerdict):
    """The project's own run does not judge the file."""


class Checker:
    def __init__(self, cache: str, python: str | None) -> None:
        self.files = Files()
        self._settings = cache, python
        self._flags: list[str] = []
        self._runs: list[list[Any]] = []
        self._counts_bytes = True
        self._run_of: dict[str, int] = {}
        self._daemon: Daemon | None = None
        self._is_daemon_trusted = True
        self._crashes = 0
        self._has_lost_daemon = False
        """What that one said can no longer be confirmed."""
        self.is_provisional = False
        """The main run's outcome is from an update, which may differ from a whole run."""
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
                raise Outside("mypy's configuration leaves it out. See its `files` and `exclude`.")
            elif not self.files.has_hash(path, outcome.judged[key]):
                self.note_change(path)
                continue
            return findings.diagnostics(
                found.get(key, []), self.files.read(path), self._counts_bytes
            )
        raise NoVerdict("mypy checked another text than the one that it was given. Ask again.")

    def confirm(self) -> bool:
        """Whether the daemon agrees with the command. Once it has not, it is asked no more."""
        try:
            warm = self._outcome_for("")[0]
            if self.is_provisional:
                whole = run_once(self._flags, self.files, 0)
                if differing := self._errors(warm) ^ self._errors(whole):
                    self._give_up_daemon(f"dmypy and mypy differ on {min(differing)}.\n")
        except NoVerdict as why:
            self._give_up_daemon(f"{why}\n")
        agrees = self._is_daemon_trusted and not self._has_lost_daemon
        self.is_provisional = self._has_lost_daemon = False
        return agrees

    def _outcome_for(self, key: str) -> tuple[Outcome, dict[str, Any]]:
        files = self.files
        files.flush()
        if not self._runs:
            self._flags = self._flags or flags_for(*self._settings)
            project = load(self._flags, files)
            self._runs = project.runs
            self._counts_bytes = not getattr(project.options, "native_parser", False)
            numbered = ((n, source) for n, run in enumerate(self._runs) for source in run)
            self._run_of = {files.key(source.path): n for n, source in numbered if source.path}
        number = self._run_of.get(key, 0)
        if number not in self._outcomes:
            outcome = run_once(self._flags, files, number) if number else self._run_warm()
            self._outcomes[number] = outcome, findings.by_file(outcome.lines, files)
        return self._outcomes[number]

    def _run_warm(self) -> Outcome:
        while self._is_daemon_trusted:
            self.is_provisional = self._daemon is not None
            try:
                self._daemon = self._daemon or Daemon(self._flags, self.files)
                return self._daemon.run(self._runs[0])
            except (Exception, SystemExit):
                # Some updates crash it, as after the last import of a module has gone.
                traceback.print_exc()
                self._daemon, self._has_lost_daemon = None, True
                self._crashes += 1
                if not self.is_provisional or self._crashes == _MAX_CRASHES:
                    self._give_up_daemon("dmypy crashed.\n")
        return run_once(self._flags, self.files, 0)

    def _give_up_daemon(self, cause: str) -> None:
        print(
            f"{cause}From now on each verdict is a whole run of mypy.", file=sys.stderr, flush=True
        )
        self._daemon, self._is_daemon_trusted, self.is_provisional = None, False, False
        self._outcomes.clear()

    def _errors(self, outcome: Outcome) -> set[tuple[str, str, str]]:
        """Of a run that was stopped, any one cause will do."""
        if outcome.judged is None:
            return {("", "", "a run that was stopped")}
        return {
            (path, match["place"].partition(":")[2].partition(":")[0], match["text"])
            for path, own in findings.by_file(outcome.lines, self.files).items()
            for match in own
            if match["kind"] == "error"
        }


def _stopped(outcome: Outcome) -> str:
    first = next((line for line in outcome.lines if ": note: " not in line), "an error")
    first = first.replace(os.getcwd() + os.sep, "")[:300]
    return f"mypy stopped at {first}\nIt checks nothing else until that is fixed."
