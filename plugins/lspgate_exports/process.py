"""`process models`, `variants`, `replay` and `dfg`."""

import asyncio
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from lspgate.api import Call, Failure, Params, Result
from lspgate_exports import params
from lspgate_exports.mining import ocel, wording
from lspgate_exports.mining.declare import Model, Replay, replay
from lspgate_exports.mining.graph import Graph, one_line
from lspgate_exports.mining.history import history, own_activities
from lspgate_exports.mining.loader import choose, load_models
from lspgate_exports.mining.log import Log

_USUAL_MODEL = "compositor"
_OWN_TYPES = ("flush", "conversation", "document", "server", "workspace")
_MEDIA_TYPES = {"mermaid": "text/vnd.mermaid", "dot": "text/vnd.graphviz"}


async def models(call: Call, _: Params) -> Result:
    lines = []
    rows: list[dict[str, Any]] = []
    for name, model in (await load_models(call)).items():
        if isinstance(model, Failure):
            lines.append(f"{name} does not load: {model.message}")
            rows.append({"name": name, "error": model.message})
            continue
        lines.append(f"{name} (a case is one {model.case}) {model.about}".rstrip())
        lines += [f"  {constraint}" for constraint in model.constraints]
        listed = [str(constraint) for constraint in model.constraints]
        rows.append({"name": name, "case_type": model.case, "constraints": listed})
    return Result(text="\n".join(map(one_line, lines)), data={"models": rows})


async def variants(call: Call, given: params.OfLog) -> Result:
    log, [found] = await _replays(call, given, given.model or _USUAL_MODEL)
    rows = [
        {
            "activities": variant.trace,
            "count": len(variant.cases),
            "cases": variant.cases,
            "violated": [str(constraint) for constraint in variant.violated],
        }
        for variant in found.variants
    ]
    text = "\n".join([wording.variants(found), *_misspelt(log, [found])])
    return Result(text=text, data={**found.to_json(), "variants": rows})


async def check(call: Call, given: params.OfLog) -> Result:
    log, replays = await _replays(call, given, given.model)
    text = "\n".join([*map(wording.violations, replays), *_misspelt(log, replays)])
    data = declare_json(replays)
    if data["violations"]:
        return Result("problems", text, data=data, exit=1)
    return Result(text=text, data=data)


async def dfg(call: Call, given: params.Dfg) -> Result:
    log, [found] = await _replays(call, given, given.model or _USUAL_MODEL)
    caption = wording.measures(found)
    if given.case and not given.model and given.case != "flush":
        # No model was named, and the usual one says nothing of such cases.
        found = Replay(found.model, (), None)
        caption = f"One case for each {given.case}. Add --model for fitness and precision."
    graph = await asyncio.to_thread(lambda: Graph.of(log.cases(found.model.case)))
    draw = {"text": graph.to_text, "mermaid": graph.to_mermaid, "dot": graph.to_dot}[given.format]
    data = graph_json(graph, found)
    if given.format in _MEDIA_TYPES:
        data["media_type"] = _MEDIA_TYPES[given.format]
    return Result(text=draw(one_line(caption)), data=data)


async def replay_all(log: Log, chosen: Sequence[Model]) -> list[Replay]:
    def work() -> list[Replay]:
        cases = {type: log.cases(type) for type in {model.case for model in chosen}}
        return [replay(model, cases[model.case]) for model in chosen]

    return await asyncio.to_thread(work)


def declare_json(replays: Sequence[Replay]) -> dict[str, Any]:
    """Several models together. Their fitness counts each pair of a case and a constraint once."""
    parts = [found.to_json() for found in replays]
    violations = [violation for part in parts for violation in part["violations"]]
    checks = sum(found.case_count * len(found.model.constraints) for found in replays)
    return {
        "fitness": 1 - len(violations) / checks if checks else None,
        "violations": violations,
        "models": [part | {"violations": len(part["violations"])} for part in parts],
    }


def graph_json(graph: Graph, found: Replay) -> dict[str, Any]:
    measures = {"fitness": found.fitness, "precision": found.precision}
    return {**graph.to_json(), "case_type": found.model.case, **measures}


def _misspelt(log: Log, replays: Sequence[Replay]) -> list[str]:
    """A constraint on what can never happen would hold in silence."""
    activities = own_activities() | {event.type for event in log.events}
    known = activities | {*_OWN_TYPES, *log.object_types}
    return [
        one_line(f"note: {model.name} names {name}, which neither lspgate nor this log knows.")
        for model in (found.model for found in replays)
        for name in sorted({*model.activities, model.case} - known)
    ]


async def _replays(call: Call, given: params.OfLog, name: str | None) -> tuple[Log, list[Replay]]:
    chosen = [replace(model, case=given.case or model.case) for model in await choose(call, name)]
    log = await (history(call) if given.ocel_path is None else _read(call, given.ocel_path))
    # The workspace's own log may have no case yet. A file without one proves nothing.
    known = _OWN_TYPES if given.ocel_path is None else log.object_types
    replays = await replay_all(log, chosen)
    if not any(f.case_count if given.ocel_path else f.model.case in known for f in replays):
        wanted = " or ".join(sorted({model.case for model in chosen}))
        raise Failure(
            "bad-request",
            one_line(
                f"No event of the log belongs to an object of the type {wanted}, so it has no "
                f"case. Name another type with --case. It has: {wording.some(known) or 'none'}."
            ),
        )
    return log, replays


async def _read(call: Call, path: str) -> Log:
    host = call if call.place.on_host else await call.host.enter(replace(call.caller, on="host"))
    try:
        data = await host.place.read(path, ocel.MAX_BYTES)
    except Failure as failure:
        # The place's advice is for source files.
        cause = failure.message.partition(" Raise `")[0].removesuffix(" Name a source file.")
        raise Failure(failure.reason, f"{cause} A log is one OCEL 2.0 JSON file.") from failure
    return await asyncio.to_thread(ocel.read, path, data)
