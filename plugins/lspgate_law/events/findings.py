"""The two hooks that decide which findings count against whom."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Sequence

from lspgate.api.law import Effect, Event
from lspgate_law.state import (
    FIRED,
    WORKSPACE,
    FileFindings,
    RecordedFinding,
    State,
    conversation_owner,
)


def register_findings(state: State, event: Event) -> Iterator[Effect]:
    """Register the findings that an event brings."""
    charges: dict[str, FileFindings] = event.detail.get("charges", {})
    for file, one in charges.items():
        if event.kind == "survey":
            yield from _replace(state, WORKSPACE, file, one)
        elif event.kind in ("edit", "finding"):
            owner = conversation_owner(event.account, event.conversation)
            yield from _replace(state, owner, file, one)
            yield from _add(state, WORKSPACE, file, one)
        else:
            yield from _add(state, FIRED if event.kind == "diagnostic" else WORKSPACE, file, one)


def clear_findings(state: State, event: Event) -> Iterator[Effect]:
    """Clear what a verdict lacks or a person deleted, and let lapse what may no longer hold."""
    if event.kind == "survey":
        for file in sorted(state.charges.get(WORKSPACE, {}).keys() - event.detail["charges"]):
            yield Effect("clear", (WORKSPACE, file))
        return
    for owner, charges in state.charges.items():
        for file in sorted(charges.keys() & event.content.keys()):
            yield from _replace(state, owner, file, _revised(event, owner, file, charges[file]))


def _revised(event: Event, owner: str, file: str, one: FileFindings) -> FileFindings:
    digest, findings = event.content[file], one["faults"]
    verdict = event.detail.get("verdicts", {}).get(file)
    if digest is None or (owner == FIRED and digest != one["digest"]):
        return {**one, "faults": []}
    if owner == FIRED and event.kind == "clear":
        return {
            **one,
            "faults": [f for f in findings if f["code"] != event.facts["code"]],
        }
    if owner == FIRED or verdict is None:
        return one
    kept = _still_there(findings, verdict["faults"], verdict["silent"], digest != one["digest"])
    return {**one, "digest": digest, "faults": kept}


def _still_there(
    held: Sequence[RecordedFinding],
    present: Sequence[RecordedFinding],
    silent: Collection[str],
    changed: bool,
) -> list[RecordedFinding]:
    """The held findings at their present places. A silent checker takes none of them back."""
    candidates: dict[tuple[str, str], list[RecordedFinding]] = defaultdict(list)
    for finding in present:
        candidates[_kind(finding)].append(finding)
    kept: list[RecordedFinding] = []
    for finding in held:
        pool = candidates[_kind(finding)]
        # Old debt with the same code must not stand in for a finding that was fixed.
        match = _closest(finding, pool) if len(pool) > finding.get("rivals", 0) else None
        if match is not None:
            kept.append(finding | pool.pop(match))
            kept[-1].pop("lapsed", None)
        elif finding["server_id"] in silent:
            kept.append({**finding, "lapsed": True} if changed else finding)
    return kept


def _closest(finding: RecordedFinding, pool: Sequence[RecordedFinding]) -> int | None:
    """A finding keeps its message or its line, though not always both."""
    best: tuple[bool, int, int] | None = None
    for index, other in enumerate(pool):
        reworded, moved = (
            other["message"] != finding["message"],
            abs(other["line"] - finding["line"]),
        )
        if not (reworded or moved):
            return index
        if not (reworded and moved) and (best is None or (reworded, moved, index) < best):
            best = reworded, moved, index
    return None if best is None else best[2]


def with_others_counted(
    own: Sequence[RecordedFinding], present: Sequence[RecordedFinding]
) -> list[RecordedFinding]:
    """Note on each of an owner's findings how many like it in the file are not the owner's."""
    others = Counter(map(_kind, present)) - Counter(map(_kind, own))
    return [{**finding, "rivals": others[_kind(finding)]} for finding in own]


def place_of(finding: RecordedFinding) -> tuple[str, int, int, str, str]:
    return (
        finding["file"],
        finding["line"],
        finding["character"],
        finding["code"],
        finding["message"],
    )


def _kind(finding: RecordedFinding) -> tuple[str, str]:
    return finding["server_id"], finding["code"]


def _replace(state: State, owner: str, file: str, one: FileFindings) -> Iterator[Effect]:
    held = state.charges.get(owner, {}).get(file)
    if one["faults"] and one != held:
        yield Effect("register", (owner, file), one)
    elif held and not one["faults"]:
        yield Effect("clear", (owner, file))


def _add(state: State, owner: str, file: str, one: FileFindings) -> Iterator[Effect]:
    held = state.charges.get(owner, {}).get(file)
    earlier = held["faults"] if held and held["digest"] == one["digest"] else []
    findings = {place_of(finding): finding for finding in (*earlier, *one["faults"])}
    if one["faults"]:
        yield from _replace(state, owner, file, {**one, "faults": list(findings.values())})
