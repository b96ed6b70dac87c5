"""The two hooks that decide which findings count against whom."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Sequence

from lspgate_law.mesh.events import Effect, Event
from lspgate_law.mesh.state import MESH, WORKSPACE, Charge, Fault, State, conversation_holder


def diagnostic_intake(state: State, event: Event) -> Iterator[Effect]:
    """Register the charges that an event brings."""
    charges: dict[str, Charge] = event.detail.get("charges", {})
    for file, charge in charges.items():
        if event.kind == "survey":
            yield from _replace(state, WORKSPACE, file, charge)
        elif event.kind in ("edit", "finding"):
            holder = conversation_holder(event.account, event.conversation)
            yield from _replace(state, holder, file, charge)
            yield from _add(state, WORKSPACE, file, charge)
        else:
            yield from _add(state, MESH if event.kind == "diagnostic" else WORKSPACE, file, charge)


def clear_intake(state: State, event: Event) -> Iterator[Effect]:
    """Clear what a verdict lacks or a person deleted, and let lapse what may no longer hold."""
    if event.kind == "survey":
        for file in sorted(state.charges.get(WORKSPACE, {}).keys() - event.detail["charges"]):
            yield Effect("clear", (WORKSPACE, file))
        return
    for holder, charges in state.charges.items():
        for file in sorted(charges.keys() & event.content.keys()):
            yield from _replace(state, holder, file, _revised(event, holder, file, charges[file]))


def _revised(event: Event, holder: str, file: str, charge: Charge) -> Charge:
    digest, faults = event.content[file], charge["faults"]
    verdict = event.detail.get("verdicts", {}).get(file)
    if digest is None or (holder == MESH and digest != charge["digest"]):
        return {**charge, "faults": []}
    if holder == MESH and event.kind == "clear":
        return {**charge, "faults": [f for f in faults if f["code"] != event.facts["code"]]}
    if holder == MESH or verdict is None:
        return charge
    kept = _still_there(faults, verdict["faults"], verdict["silent"], digest != charge["digest"])
    return {**charge, "digest": digest, "faults": kept}


def _still_there(
    held: Sequence[Fault], present: Sequence[Fault], silent: Collection[str], changed: bool
) -> list[Fault]:
    """The held faults at their present places. A silent checker takes none of them back."""
    candidates: dict[tuple[str, str], list[Fault]] = defaultdict(list)
    for fault in present:
        candidates[_kind(fault)].append(fault)
    kept: list[Fault] = []
    for fault in held:
        pool = candidates[_kind(fault)]
        # Old debt with the same code must not stand in for a fault that was fixed.
        match = _closest(fault, pool) if len(pool) > fault.get("rivals", 0) else None
        if match is not None:
            kept.append(fault | pool.pop(match))
            kept[-1].pop("lapsed", None)
        elif fault["server_id"] in silent:
            kept.append({**fault, "lapsed": True} if changed else fault)
    return kept


def _closest(fault: Fault, pool: Sequence[Fault]) -> int | None:
    """A fault keeps its message or its line, though not always both."""
    best: tuple[bool, int, int] | None = None
    for index, other in enumerate(pool):
        reworded, moved = other["message"] != fault["message"], abs(other["line"] - fault["line"])
        if not (reworded or moved):
            return index
        if not (reworded and moved) and (best is None or (reworded, moved, index) < best):
            best = reworded, moved, index
    return None if best is None else best[2]


def with_rivals(own: Sequence[Fault], present: Sequence[Fault]) -> list[Fault]:
    """Note on each of a holder's faults how many like it in the file are not the holder's."""
    rivals = Counter(map(_kind, present)) - Counter(map(_kind, own))
    return [{**fault, "rivals": rivals[_kind(fault)]} for fault in own]


def place_of(fault: Fault) -> tuple[str, int, int, str, str]:
    return fault["file"], fault["line"], fault["character"], fault["code"], fault["message"]


def _kind(fault: Fault) -> tuple[str, str]:
    return fault["server_id"], fault["code"]


def _replace(state: State, holder: str, file: str, charge: Charge) -> Iterator[Effect]:
    held = state.charges.get(holder, {}).get(file)
    if charge["faults"] and charge != held:
        yield Effect("register", (holder, file), charge)
    elif held and not charge["faults"]:
        yield Effect("clear", (holder, file))


def _add(state: State, holder: str, file: str, charge: Charge) -> Iterator[Effect]:
    held = state.charges.get(holder, {}).get(file)
    earlier = held["faults"] if held and held["digest"] == charge["digest"] else []
    faults = {place_of(fault): fault for fault in (*earlier, *charge["faults"])}
    if charge["faults"]:
        yield from _replace(state, holder, file, {**charge, "faults": list(faults.values())})
