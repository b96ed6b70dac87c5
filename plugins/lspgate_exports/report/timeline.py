"""From the law's entries to what a reviewer asks: who did what, and how the errors went."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

from lspgate.api import counted
from lspgate.api.law import Entry
from lspgate_exports.mining.history import codes_of, files_of

Tone = Literal["good", "bad", "warn", "info", "plain"]
_Counts = tuple[int, int]
"""Errors and warnings."""

_ATTEMPTS = {"edit": "an edit", "shell": "a shell command", "read": "a read", "stop": "a stop"}
_STOPS: dict[str, tuple[str, Tone]] = {
    "passed": ("Stopped, with nothing left to fix", "good"),
    "refused": ("Stop refused", "bad"),
    "passed-with-findings": ("Stopped, with findings left", "warn"),
}
_LAW_CHANGES = {
    "waiver": "Waived a finding",
    "refusal": "Put a refusal on record",
    "lift": "Lifted a refusal",
    "restore": "Restored a snapshot",
    "law-change": "The law's own files changed",
    "reseal": "Resealed a damaged chain",
}
"""Changes to the law itself, which a reviewer should not miss."""


@dataclass(frozen=True)
class Item:
    entry: Entry
    kind: str
    title: str
    tone: Tone
    files: Sequence[str] = ()
    codes: Sequence[str] = ()
    note: str = ""
    findings: Sequence[Mapping[str, Any]] = ()


@dataclass(frozen=True)
class Level:
    """The findings in all checked files, each as last checked, after an entry."""

    time: float
    errors: int
    warnings: int
    item: Item | None = None


@dataclass
class Timeline:
    conversations: dict[tuple[str, str], list[Item]] = field(default_factory=dict)
    """By account and id, the most recently active last."""
    levels: list[Level] = field(default_factory=list)
    tally: Counter[str] = field(default_factory=Counter)


def build_timeline(entries: Iterable[Entry]) -> Timeline:
    timeline = Timeline()
    last: dict[str, _Counts] = {}
    errors = warnings = 0
    for entry in entries:
        now = _counts(entry, last)
        fixed = [file for file, (left, _) in now.items() if last.get(file, (0, 0))[0] and not left]
        for file, counts in now.items():
            before = last.get(file, (0, 0))
            errors, warnings = errors + counts[0] - before[0], warnings + counts[1] - before[1]
            last[file] = counts
        item = _item(entry, fixed)
        if item:
            key = entry.account, entry.conversation
            own = timeline.conversations[key] = timeline.conversations.pop(key, [])
            own.insert(len(own) - bool(own and _caused(entry, own[-1])), item)
            timeline.tally[item.kind] += 1
        if item or entry.kind == "flush":
            timeline.levels.append(Level(entry.time, errors, warnings, item))
    return timeline


def _caused(entry: Entry, last: Item) -> bool:
    """An edit is recorded once it has been checked, so after the verdict that it caused."""
    same_content = entry.content.items() & last.entry.content.items()
    return (entry.kind, last.kind) == ("edit", "fixed") and bool(same_content)


def _counts(entry: Entry, last: Mapping[str, _Counts]) -> dict[str, _Counts]:
    """The files of whose findings an entry says something new."""
    if entry.kind != "flush":
        return {file: (0, 0) for file, digest in entry.content.items() if digest is None}
    children = entry.facts["children"]
    finished = {c["file"] for c in children} - {c["file"] for c in children if c["failure"]}
    now = {}
    for document in entry.facts["documents"]:
        # A check that did not finish has not shown that anything went away.
        least = (0, 0) if document["file"] in finished else last.get(document["file"], (0, 0))
        now[document["file"]] = (
            max(document["errors"], least[0]),
            max(document["warnings"], least[1]),
        )
    return now


def _item(entry: Entry, fixed: Sequence[str]) -> Item | None:
    files, codes, facts = files_of(entry), codes_of(entry), entry.facts
    match entry.kind:
        case "edit" | "finding":
            by_file = entry.detail.get("charges", {}).values()
            findings = [fault for held in by_file for fault in held["faults"]]
            note = f"{counted(len(findings), 'error')} to fix" if findings else ""
            if entry.kind == "edit":
                title = "Edited" if any(entry.content.values()) else "Deleted"
                tone: Tone = "warn" if findings else "plain"
                return Item(entry, "edit", title, tone, list(entry.content), (), note, findings)
            if findings:
                return Item(entry, "finding", "Found", "warn", (), (), note, findings)
        case "rollback":
            return Item(entry, "rollback", "A repair was rolled back", "warn", files)
        case "denial":
            what = _ATTEMPTS.get(facts.get("attempt", ""), "a call")
            title = f"Denied {what} ({entry.action})"
            return Item(entry, "denial", title, "bad", files, codes, facts.get("why", ""))
        case "law-change" if entry.seq == 1:
            return None  # The files as the law first found them.
        case "stop":
            title, tone = _STOPS.get(entry.outcome, ("Stopped", "plain"))
            kind = "denial" if entry.outcome == "refused" else "stop"
            return Item(entry, kind, title, tone, files, codes)
        case "repair":
            title = "Repaired" if entry.outcome in ("ok", "applied") else f"Repair {entry.outcome}"
            return Item(entry, "repair", title, "info", files, codes)
        case "flush" if fixed:
            return Item(entry, "fixed", "No errors left in", "good", fixed)
        case "release" | "evidence":
            title = f"{facts.get('axis', entry.kind.title())}: {entry.outcome}"
            tone = "good" if entry.outcome in ("ok", "admitted", "released") else "warn"
            return Item(entry, entry.kind, title, tone)
        case kind if kind in _LAW_CHANGES:
            note = facts.get("reason", "")
            return Item(entry, "law", _LAW_CHANGES[kind], "warn", files, codes, note)
    return None
