"""Holding what lspgate said against what was due, and keeping the score."""

import os
import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from benchmarks.differential.checkers import Error
from benchmarks.differential.oracle import Due, Key, key

MISSED, BLAMED, STOP, GATE = "missed errors", "false blames", "wrong stops", "wrong gates"
UNKNOWN, WRITE, HOOK = "unknown without a cause", "writes by lspgate", "broken hooks"
KINDS = (MISSED, BLAMED, STOP, GATE, UNKNOWN, WRITE, HOOK)

Named = tuple[str, int, str]
"""An error as lspgate names it: path, line and code."""
Present = Mapping[Path, Sequence[Error]]
"""The checker's errors in each workspace that an answer can be about."""

_ERROR = re.compile(
    r"^[ -]*(\S+?):(\d+):\d+: error: (?s:.*?) \[[a-z][\w-]*(?: ([\w-]+))?\](?: \(may be older\))?$",
    re.M | re.I,
)
_DOUBT = re.compile(
    r"^lspgate.*(pending|could not check|not checked|cut short)|\(may be older\)", re.M
)
_SHARED = re.compile(r"^lspgate: .* meanwhile:$(?s:.*?)(?=^lspgate|^Your |^The agent |\Z)", re.M)
_MORE = re.compile(r"…(?: and)? [\d,]+ more(?! characters)")


@dataclass(frozen=True)
class Problem:
    kind: str
    text: str


@dataclass
class Score:
    counts: Counter[str] = field(default_factory=Counter)
    problems: list[Problem] = field(default_factory=list)


def named_in(text: str) -> list[Named]:
    return [(path, int(line), code) for path, line, code in _ERROR.findall(text)]


def named_by(diagnostics: Iterable[Mapping[str, Any]]) -> list[Named]:
    return [(d["file"], d["line"], d["code"]) for d in diagnostics if d["severity"] == "error"]


def without_shared(text: str) -> str:
    """A stop also tells the late findings that may be another's, and holds none against anyone."""
    return _SHARED.sub("", text)


def is_doubtful(text: str) -> bool:
    return bool(_DOUBT.search(text))


def is_cut_short(text: str) -> bool:
    return bool(_MORE.search(text))


class Judge:
    def __init__(self, halts: bool = False) -> None:
        self._halts = halts
        """The compiler may stop at an error. Then unknown is an answer, beside all that is due."""
        self.score = Score()
        self.is_disturbed = False
        """A fault was injected, or two commands overlapped. From then on unknown is an answer."""

    def report(self, text: str, due: Due, present: Present) -> bool:
        """Judge an after-tool hook's text. True if it claims to be complete."""
        missing, extra = self._compare(named_in(text), due, present)
        is_unknown = is_doubtful(text)
        self._count("reports", is_unknown, due)
        for error in [] if (is_unknown and not self._halts) or is_cut_short(text) else missing:
            self.fail(MISSED, f"not told: {error}")
        for error in [] if "may be older" in text else extra:
            self.fail(BLAMED, f"told as new: {error}")
        return not is_unknown

    def stop(self, own: Sequence[Named] | None, notice: str, due: Due, present: Present) -> None:
        """`own` is what the stop was refused for, or None if it passed."""
        is_unknown = own is None and "unknown" in notice.lower()
        self._count("stops", is_unknown, due)
        if own == [] or (own is None and notice and not (is_unknown or named_in(notice))):
            self.fail(STOP, "it is neither clear nor unknown, and names no error")
        elif not is_unknown:
            self._expect(STOP, own or [], due, present)

    def gate(self, answer: Mapping[str, Any], due: Due, present: Present) -> None:
        gate, named = answer.get("gate", "UNKNOWN"), named_by(answer.get("findings", ()))
        self._count("gates", gate == "UNKNOWN", due)
        if gate != "UNKNOWN" and (gate == "BLOCKED") != bool(named):
            self.fail(GATE, f"{gate} with {len(named)} errors")
        elif gate != "UNKNOWN":
            self._expect(GATE, named, due, present)

    def fail(self, kind: str, text: str) -> None:
        self.score.problems.append(Problem(kind, text))

    def _expect(self, kind: str, named: Sequence[Named], due: Due, present: Present) -> None:
        missing, extra = self._compare(named, due, present)
        if wrong := [*(f"lacks {e}" for e in missing), *(f"counts {e}" for e in extra)]:
            self.fail(kind, "; ".join(wrong))

    def _compare(
        self, named: Sequence[Named], due: Due, present: Present
    ) -> tuple[list[str], list[str]]:
        every = [(root, error) for root, errors in present.items() for error in errors]
        heard: set[Key] = set()
        extra = []
        for path, line, code in named:
            meant = {
                key(error): error
                for root, error in every
                if (error.line, error.code or code) == (line, code)
                and str(root / error.path) in (os.path.normpath(at / path) for at in present)
            }
            heard |= meant.keys()
            if not meant:
                extra.append(f"{path}:{line} [{code}], which the checker does not have")
            elif not meant.keys() & due.may:
                extra.append(str(next(iter(meant.values()))))
        return [str(error) for _, error in every if key(error) in due.must - heard], extra

    def _count(self, what: str, is_unknown: bool, due: Due) -> None:
        counts, weather = self.score.counts, "disturbed" if self.is_disturbed else "calm"
        counts.update([what, weather, *([f"unknown {weather}"] if is_unknown else [])])
        counts[f"{what} with errors"] += bool(due.must)
        counts["errors due"] += len(due.must)
        counts["errors either way"] += len(due.may - due.must)
        is_excused = self.is_disturbed or (self._halts and (what == "reports" or not due.must))
        if is_unknown and not is_excused:
            self.fail(UNKNOWN, f"one of the {what} is unknown")
