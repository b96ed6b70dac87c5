"""`mesh`: the law's hooks, and the servers that feed them."""

import json
from typing import Any, TypeVar

from pydantic import AliasChoices, Field, ValidationError

from lspgate.api import (
    Call,
    CheckerResult,
    Diagnostic,
    Failure,
    Params,
    Result,
    Severity,
    counted,
    explain,
    write_atomically,
)
from lspgate_law.chain.errors import explained
from lspgate_law.chain.log import Log
from lspgate_law.commands.params import Code, Fire, Maintenance, Overview, Propagate, Text
from lspgate_law.commands.results import with_receipt
from lspgate_law.commands.snapshots import take
from lspgate_law.commands.state import workspaces
from lspgate_law.events.kinds import FIRED_EVENTS, OWN_EVENTS
from lspgate_law.gate.check import check_path, check_workspace
from lspgate_law.gate.classifier import Classifier
from lspgate_law.gate.findings import errors
from lspgate_law.hashing import compact, fingerprint
from lspgate_law.registry import law_of
from lspgate_law.state import FIRED

_MAX_PAYLOAD = 2**16


class _Cleared(Params):
    file: Text = Field(validation_alias=AliasChoices("file", "uri"))
    code: Code


class _Raised(_Cleared):
    message: Text = "Raised through the mesh."
    severity: Severity = "error"
    line: int = Field(1, ge=1)
    character: int = Field(1, ge=1)


P = TypeVar("P", bound=_Cleared)


async def fire(call: Call, params: Fire) -> Result:
    law, kind = law_of(call), params.event_type
    open_types = [name for name in law.extensions.event_types() if name not in OWN_EVENTS]
    if kind not in open_types:
        cause = f"Only the law raises `{kind}`" if kind in OWN_EVENTS else f"No hook hears `{kind}`"
        raise Failure("bad-request", f"{cause}. You can fire: {', '.join(open_types)}.")
    payload = _parsed(params.payload)
    fields: dict[str, Any] = {
        "facts": {"payload_hash": fingerprint(payload)},
        "detail": {"payload": payload},
    }
    if kind in FIRED_EVENTS:
        fields = await _about_a_finding(
            call, _shaped(_Raised if kind == "diagnostic" else _Cleared, payload)
        )
    entry = await law.record(call, kind, action="mesh.fire", **fields)
    effects = [effect._asdict() for effect in entry.effects]
    lines = [
        f"{effect.kind} {' '.join(effect.key)}"
        + (f": {effect.value}" if effect.kind == "score" else "")
        for effect in entry.effects
        if effect.kind != "receipt"
    ]
    return with_receipt(entry, "\n".join(lines), {"effects": effects, "seq": entry.seq})


def _parsed(payload: str | dict[str, Any]) -> dict[str, Any]:
    text = payload if isinstance(payload, str) else compact(payload)
    if len(text) > _MAX_PAYLOAD:
        raise Failure(
            "bad-request", f"The payload is over {_MAX_PAYLOAD:,} characters. Shorten it."
        )
    try:
        parsed = json.loads(text)
    except (ValueError, RecursionError) as error:
        raise Failure("bad-request", f"The payload is not JSON: {error}.") from error
    if not isinstance(parsed, dict):
        raise Failure("bad-request", 'The payload must be an object, like {"file": "a.py"}.')
    return parsed


def _shaped(shape: type[P], payload: dict[str, Any]) -> P:
    try:
        return shape.model_validate(payload)
    except ValidationError as error:
        takes = ", ".join(shape.model_fields)
        raise Failure("bad-request", f"{explain(error, 'key')}. It takes: {takes}.") from error


async def _about_a_finding(call: Call, given: _Cleared) -> dict[str, Any]:
    rules = call.place.rules
    path = rules.from_uri(given.file) or rules.join(call.place.directory, given.file)
    source = await call.read(await call.place.admit(path))
    file = call.show(source.path)
    fields = {"content": {file: source.digest}, "facts": {"file": file, "code": given.code}}
    if not isinstance(given, _Raised):
        return fields
    found = Diagnostic(
        file, given.line, given.character, given.severity, given.code, FIRED, given.message
    )
    findings = errors(
        (await Classifier.of(call)).findings([CheckerResult(FIRED, [found], language_server=False)])
    )
    return {**fields, "detail": {"charges": {file: {"digest": source.digest, "faults": findings}}}}


async def graph(call: Call, _: Params) -> Result:
    extensions = law_of(call).extensions
    edges = [
        {"event": kind, "handler": hook.name, "effects": list(hook.effects)}
        for kind in (*extensions.event_types(), *extensions.dangling())
        for hook in extensions.hooks
        if hook.hears(kind)
    ]
    lines = [f"{', '.join(h.events)} → {h.name} → {', '.join(h.effects)}" for h in extensions.hooks]
    lines += [f"Dangling: nothing raises `{kind}`." for kind in extensions.dangling()]
    return Result(text="\n".join(lines), data={"edges": edges, "dangling": extensions.dangling()})


async def propagate(call: Call, params: Propagate) -> Result:
    law, source, target = law_of(call), call.show(params.source_uri), call.show(params.target_uri)
    if source == target:
        raise Failure("bad-request", "A file does not depend on itself. Name two files.")
    digest = (await call.read(params.source_uri)).digest
    content = {source: digest, target: (await call.read(params.target_uri)).digest}
    statuses = (await check_path(law, call, params.source_uri)).vector.statuses
    carried = {axis: s.status for axis, s in statuses.items() if s.status != "admitted"}
    facts = {"source": source, "target": target, "digest": digest, "carried": carried}
    entry = await law.record(
        call, "propagate", action="mesh.propagate", content=content, facts=facts
    )
    vector = (await check_path(law, call, params.target_uri)).vector
    what = ", ".join(f"{axis} {status}" for axis, status in carried.items()) or "nothing"
    text = f"Carried to {target} until {source} changes: {what}."
    return with_receipt(entry, text, {**vector.to_json(), "carried": carried})


async def run(call: Call, params: Maintenance) -> Result:
    law = law_of(call)
    before, data = (await law.sync()).seq, dict[str, Any]()
    if params.action == "flush":
        law.memory.pop("last check", None)
        gate = data["gate"] = (await check_workspace(law, call)).gate
        text = (
            f"Judged the workspace again: {gate}, {counted(law.view.seq - before, 'new receipt')}."
        )
    elif params.action == "checkpoint":
        await law.in_thread(Log.checkpoint)
        text = f"Saved the state at seq {law.view.seq}, so a new daemon replays only what follows."
    else:
        exported = await call.invoke("ocel.export")
        if exported.failed:
            return exported
        path = law.folder / "ocel.json"
        with explained(law.folder):
            write_atomically(path, exported.text.encode())
        data = {"path": str(path), "events": len(json.loads(exported.text)["events"])}
        text = f"Wrote {counted(data['events'], 'event')} to {path}."
    return Result(text=text, data={"action": params.action, "seq": law.view.seq, **data})


async def show(call: Call, params: Overview) -> Result:
    law = law_of(call)
    then, known = await take(law, call, params.ts), workspaces(call)
    parts = call.host.collect("lspgate_status", account=call.account)
    servers = [server for part in parts for server in part.get("servers", ())]
    hooks = [hook.name for hook in law.extensions.hooks]
    phases = {"law": then["phase"], **{server["id"]: server.get("phase") for server in servers}}
    lines = [
        "Law: {phase} at seq {seq}, {timestamp}".format(**then),
        f"Workspaces: {', '.join('{workspace} on {place}'.format(**row) for row in known)}",
        f"Servers now: {', '.join(server['id'] for server in servers) or 'none'}",
        f"Hooks: {', '.join(hooks)}",
    ]
    data = {"workspaces": known, "servers": servers, "hooks": hooks, "phases": phases}
    return Result(text="\n".join(lines), data={**data, "seq": then["seq"], "ts": then["timestamp"]})
