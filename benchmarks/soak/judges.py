"""What an agent was told, held against the truth. Each judge returns the mistakes in words."""

import re
from collections.abc import Mapping, Sequence
from typing import Any

from benchmarks.soak.report import Rest
from benchmarks.soak.truth import Error, errors_among

Files = Mapping[str, bytes]

_ERROR = re.compile(r"(\S+):(\d+):\d+: error: (.*)")
_HEAD = re.compile(r"lspgate: \d+ new |Your changes left |The agent stopped with ")
_DOUBT = re.compile(r"could not check|is pending|unknown, not clear|not be undone|may be older")
_OF_THE_LAST_STOP = "lspgate: your last stop was unknown"
_OWN_FAULT = re.compile(r"Traceback|Please report it|A gate failed|\w+(Error|Exception)[(:]")
_MEMORY_GROWTH = 1.1
_DESCRIPTOR_GROWTH = 8
"""A connection or a sandbox may be open at one rest and not at another."""
_STORED_GROWTH = 2**16
_KEPT_BYTES_PER_CALL = {"state/law": 3072, "state/changes": 256}
"""Receipts are kept for good, and the log of changes for a week. The rest must stay flat."""


def is_in_doubt(text: str) -> bool:
    return bool(_DOUBT.search(text.partition(_OF_THE_LAST_STOP)[0]))


def is_own_fault(text: str) -> bool:
    return bool(_OWN_FAULT.search(text))


def listed(text: str, under: str = "") -> set[Error]:
    """The errors in a hook's reply, or only those below a heading with these words."""
    found, heading = set(), ""
    for line in text.splitlines():
        heading = line if _HEAD.match(line) else heading
        if (error := _ERROR.match(line)) and under in heading:
            found.add(Error.told(error[1], int(error[2]), error[3]))
    return found


def report(text: str, own: set[Error], due: set[Error]) -> list[str]:
    """`own` is what the agent's edits have left, and `due` the part that it has yet to hear."""
    missed = set() if is_in_doubt(text) else due - listed(text)
    return _blame(text, own) + _each("not told", missed)


def stop(
    text: str, is_refused: bool, own: set[Error], due: set[Error], warned: set[Error]
) -> list[str]:
    """`warned` is what earlier stops were for, since each set of errors is refused only once."""
    held = listed(text, "Your changes left" if is_refused else "The agent stopped with")
    found = _blame(text, own)
    found += ["refused for no error"] if is_refused and not held else []
    found += [] if is_refused else _each("passed at once", held - warned)
    return found + ([] if is_in_doubt(text) else _each("not held against the stop", due - held))


def change(answer: Any, new: set[Error], gone: set[Error], is_whole: bool = True) -> list[str]:
    """What a what-if or an edit by name says that it brings and fixes."""
    told = errors_among(answer.get("new_diagnostics", ()))
    found = _each("blamed falsely", told - new)
    if is_whole:
        found += _each("not told", new - told)
    # Only errors that had been seen are counted as fixed.
    return found + [f"fixed more than {len(gone)}"] * (answer.get("fixed", 0) > len(gone))


def disk(found: Files, *allowed: Files) -> list[str]:
    return [] if found in allowed else [f"the files are {found}, not one of {allowed}"]


def growth(rests: Sequence[Rest]) -> list[str]:
    """From the first rest to the last, of one daemon or of daemons of the same age."""
    if len(rests) < 2:
        return []
    first, last = rests[0], rests[-1]
    grown = {
        "memory": last.megabytes > first.megabytes * _MEMORY_GROWTH,
        "descriptors": last.descriptors > first.descriptors + _DESCRIPTOR_GROWTH,
    }
    for part, size in last.stored.items():
        kept = _KEPT_BYTES_PER_CALL.get(part, 0) * (last.calls - first.calls)
        grown[part] = size > first.stored.get(part, 0) + kept + _STORED_GROWTH
    span = f"between calls {first.calls:,} and {last.calls:,}"
    return [f"growth of {what} {span}" for what, has_grown in grown.items() if has_grown]


def _blame(text: str, own: set[Error]) -> list[str]:
    """What is told as perhaps older, or perhaps another's, is no blame."""
    sure = "\n".join(line for line in text.splitlines() if not line.endswith("(may be older)"))
    return _each("blamed falsely", listed(sure) - listed(text, "or a person made meanwhile") - own)


def _each(mistake: str, errors: set[Error]) -> list[str]:
    return [f"{mistake}: {sorted(errors, key=str)}"] if errors else []
