"""The built-in law hooks, and the one way in which an event becomes a change of state."""

import json
from collections.abc import Iterator, Sequence

from lspgate.api import Failure
from lspgate.api.law import Effect, Event
from lspgate_law.conformance import statuses
from lspgate_law.events.findings import clear_findings, register_findings
from lspgate_law.hashing import compact
from lspgate_law.state import EVERY_EVENT, LawHook, State, conversation_owner

_KEPT_PHASES = 256
_KEPT_STOPS = 32

_DETECTIONS = {
    "ANTI-LLM-SURFACE-001": "ForbiddenRefDetected",
    "ANTI-LLM-RECEIPT-001": "FakeReceiptDetected",
    "ANTI-LLM-CLAIM-001": "VictoryLanguageDetected",
    "ANTI-LLM-VERSION-001": "VersionViolationDetected",
}
_ACTIVITIES = {"edit": "AgentEdit", "denial": "AgentDenied", "repair": "RepairApplied"}


def run_hooks(hooks: Sequence[LawHook], state: State, event: Event) -> list[Effect]:
    """Run the hooks in order, and apply each one's effects to `state` before the next runs."""
    applied: list[Effect] = []
    for hook in hooks:
        if not hook.hears(event.kind):
            continue
        try:
            # Through JSON, so that the live state holds exactly what a replay will read.
            effects = [Effect(*e) for e in json.loads(compact(list(hook.run(state, event))))]
            for effect in effects:
                if effect.kind not in hook.effects:
                    raise ValueError(f"the effect `{effect.kind}` is not one that it declares")
                state.apply(effect)
        except Exception as error:
            message = f"The law hook `{hook.name}` failed with {error!r}. Fix or uninstall it."
            raise Failure("bad-state", message) from error
        applied += effects
    return applied


def request_classifier(state: State, event: Event) -> Iterator[Effect]:
    """File each request under the table that remembers it."""
    facts, made = event.facts, {"account": event.account, "time": event.time}
    match event.kind:
        case "flush":
            for file, verdict in event.detail["verdicts"].items():
                codes = sorted({finding["code"] for finding in verdict["faults"]})
                yield Effect("keep", ("seen", file), {"mark": verdict["mark"], "codes": codes})
        case "edit":
            gone = [file for file, digest in event.content.items() if digest is None]
            yield from (Effect("forget", ("seen", file)) for file in gone)
        case "lapse":
            # Even a repeat of the last verdict is recorded now.
            yield from (Effect("forget", ("seen", file)) for file in event.content)
        case "survey":
            yield from _set_table(state, "basis", event.detail["basis"])
            yield Effect("keep", ("notes", "survey"), event.detail["mark"])
        case "law-change":
            yield from _set_table(state, "law_files", facts["law_files"])
        case "waiver":
            yield Effect("keep", ("waivers", facts["file"], facts["code"]), {**facts, **made})
        case "refusal":
            yield Effect("keep", ("refusals", facts["file"], facts["axis"]), {**facts, **made})
        case "lift":
            for refusal in facts["lifted"]:
                yield Effect("forget", ("refusals", refusal["file"], refusal["axis"]))
        case "restore" | "reseal":
            yield from _set_table(state, "waivers", facts["waivers"])
            yield from _set_table(state, "refusals", facts["refusals"])
        case "evidence":
            yield Effect("keep", ("evidence", facts["axis"]), {**facts, **made})
        case "propagate":
            key = "inherited", facts["target"], facts["source"]
            yield Effect("keep", key, facts) if facts["carried"] else Effect("forget", key)
        case "transition":
            yield Effect("phase", (event.run,), facts["to_state"])
            if len(state.phases) >= _KEPT_PHASES:
                others = (run for run in state.phases if run != event.run)
                oldest = min(others, key=lambda run: state.phases[run] != "exited")
                yield Effect("phase", (oldest,), None)
        case "stop":
            key_of_stops = "stops", conversation_owner(event.account, event.conversation)
            if event.outcome == "refused":
                earlier = state.stops.get(key_of_stops[1], [])
                yield Effect("keep", key_of_stops, [*earlier, facts["set"]][-_KEPT_STOPS:])
            elif event.outcome == "passed":
                yield Effect("forget", key_of_stops)


def policy_evaluation(state: State, event: Event) -> Iterator[Effect]:
    """Update the score of each axis whose status the event changed."""
    now = {axis: one.status for axis, one in statuses(state).items()}
    for axis in {**state.axes, **now}:
        if now.get(axis) != state.axes.get(axis):
            yield Effect("score", (axis,), now.get(axis))


def ocel_recording(state: State, event: Event) -> Iterator[Effect]:
    """Name the event's activities in the process log."""
    if event.kind == "flush":
        codes = {row["code"] for document in event.facts["documents"] for row in document["codes"]}
        pulled = any(child["has_andon_contribution"] for child in event.facts["children"])
        names = ["CompositorFlush", *(["AndonCodePresent"] if pulled else [])]
        names += [name for code, name in _DETECTIONS.items() if code in codes]
        names.append(f"CompositorFlush{event.outcome.title()}")
        if not event.detail.get("incomplete"):
            names.append("ScanComplete")
    elif event.kind == "stop":
        names = ["AgentStopRefused" if event.outcome == "refused" else "AgentStop"]
    else:
        names = [_ACTIVITIES[event.kind]]
    return (Effect("activity", (), name) for name in names)


def receipt_routing(state: State, event: Event) -> Iterator[Effect]:
    """Put the state that the event leaves behind into its receipt."""
    yield Effect("receipt", (), {"phase_after": state.phase(event.run), "axes": state.axes})


def _set_table(state: State, name: str, wanted: dict[str, object]) -> Iterator[Effect]:
    table = vars(state)[name]
    for key in {**table, **wanted}:
        if key not in wanted:
            yield Effect("forget", (name, key))
        elif wanted[key] != table.get(key):
            yield Effect("keep", (name, key), wanted[key])


FIRST_HOOKS = (
    LawHook(
        "clear intake",
        ("flush", "survey", "edit", "lapse", "clear"),
        ("clear", "register"),
        clear_findings,
    ),
    LawHook(
        "diagnostic intake",
        ("flush", "survey", "edit", "finding", "diagnostic"),
        ("register", "clear"),
        register_findings,
    ),
    LawHook(
        "request classifier",
        (
            *("flush", "edit", "lapse", "survey", "law-change", "waiver", "refusal", "lift"),
            *("restore", "reseal", "evidence", "propagate", "transition", "stop"),
        ),
        ("keep", "forget", "phase"),
        request_classifier,
    ),
)
"""These run before any plugin's hooks."""
LAST_HOOKS = (
    LawHook("policy evaluation", (EVERY_EVENT,), ("score",), policy_evaluation),
    LawHook("OCEL recording", ("flush", "stop", *_ACTIVITIES), ("activity",), ocel_recording),
    LawHook("receipt routing", (EVERY_EVENT,), ("receipt",), receipt_routing),
)
"""These run last, so they see every effect."""
