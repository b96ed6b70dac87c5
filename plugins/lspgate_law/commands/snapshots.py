"""`snapshot`. The log holds every past state, so a snapshot is only a name for one entry."""

import json
import math
from contextlib import suppress
from dataclasses import replace
from datetime import datetime
from typing import Any
from urllib.parse import unquote

from lspgate.api import Call, Failure, Result, counted
from lspgate.api.law import Entry
from lspgate_law.chain.evidence import iso
from lspgate_law.commands.params import Show, Snapshot, SnapshotId
from lspgate_law.commands.results import with_receipt
from lspgate_law.commands.state import as_json, describe
from lspgate_law.law import Law
from lspgate_law.registry import law_of

_DOCUMENTS = (
    "max://gate, max://conformance/WORKSPACE, max://snapshot/TIME, lsif://workspace and "
    "anti-llm://process-model"
)


async def create(call: Call, params: Snapshot) -> Result:
    snapshot = await take(law_of(call), call, params.timestamp)
    return Result(text=f"{snapshot['snapshot_id']}\n{describe(snapshot)}", data=snapshot)


async def show(call: Call, params: Show) -> Result:
    law, uri = law_of(call), params.uri or params.id or "max://snapshot/now"
    scheme, _, rest = uri.partition("://")
    name, _, argument = (unquote(part) for part in rest.partition("/"))
    if scheme in ("lsif", "anti-llm"):
        return await call.invoke("export.document", uri=uri)
    if not rest or (scheme, name) == ("max", "snapshot"):
        moment = argument if rest else uri
        if moment.startswith("snap-") or not rest:
            snapshot = await _at(law, call, await _named(law, moment))
        else:
            snapshot = await take(law, call, moment)
        return Result(text=json.dumps(snapshot, indent=2), data=snapshot)
    if (scheme, name) == ("max", "gate"):
        result = await call.invoke("gate.check")
        return Result(text=result.text, data=result.data) if "gate" in result.data else result
    if (scheme, name) == ("max", "conformance"):
        own = "workspace", ".", "", call.place.rules.name(call.place.root)
        if argument not in own:
            call = await in_workspace(call, argument if ":" in argument else f"/{argument}")
        return await call.invoke("conformance.vector")
    raise Failure("bad-request", f"There is no document {uri}. There are {_DOCUMENTS}.")


async def restore(call: Call, params: SnapshotId) -> Result:
    law = law_of(call)
    seq = (await _named(law, params.id)).seq
    then = await law.in_thread(lambda log: log.replay(seq))
    facts = {"snapshot_id": params.id, "waivers": then.waivers, "refusals": then.refusals}
    entry = await law.record(call, "restore", action="snapshot.restore", facts=facts)
    waivers = counted(sum(map(len, then.waivers.values())), "waiver")
    text = f"Restored {waivers} and {counted(len(then.all_refusals()), 'refusal')}."
    return with_receipt(entry, text, {"snapshot_id": params.id})


async def in_workspace(call: Call, named: str) -> Call:
    """The call as it would be in the workspace with this path or file URI."""
    place = call.place
    path = place.rules.from_uri(named) or place.rules.join(place.directory, named)
    if path == place.root or named == place.rules.name(place.root):
        return call
    if not place.on_host:
        raise Failure("bad-request", f"The workspace on {place.name} is {place.root}. Name that.")
    path = await place.admit(path)
    return await call.host.enter(replace(call.caller, workspace=path, directory=path))


async def take(law: Law, call: Call, moment: str | float | None) -> dict[str, Any]:
    seq: int | None = (await law.sync()).seq
    if moment not in (None, "", "now", "latest"):
        assert moment is not None
        seconds = _seconds(moment)
        seq = await law.read(lambda ledger: ledger.last_before(seconds))
    if seq is None:
        began = iso((await law.entries(until=0))[0].time)
        raise Failure("bad-request", f"This law began at {began}. Name a later time.")
    return await _at(law, call, (await law.entries(seq - 1, until=seq))[0])


async def _at(law: Law, call: Call, entry: Entry) -> dict[str, Any]:
    view = await law.sync()
    is_now = entry.seq == view.seq
    if not is_now:
        state = await law.in_thread(lambda log: log.replay(entry.seq))
        view = replace(view, state=state, seq=entry.seq, receipt_id=entry.receipt_id)
    return {
        "snapshot_id": f"snap-{entry.receipt_id[5:21]}",
        "timestamp": iso(entry.time),
        **as_json(law, call, view),
        "phase": view.state.phase(law.run(call) if is_now else entry.run),
    }


async def _named(law: Law, snapshot_id: str) -> Entry:
    entry = await law.entry(snapshot_id.removeprefix("snap-"))
    if entry is None:
        message = f"This workspace has no snapshot {snapshot_id}."
        raise Failure("bad-request", f"{message} `lspgate snapshot create` names one.")
    return entry


def _seconds(moment: str | float) -> float:
    with suppress(ValueError):
        if math.isfinite(number := float(moment)):
            return number / 1000 if number > 1e11 else number  # Editors count milliseconds.
    try:
        # A time as printed is rounded to the microsecond, and must still name its own entry.
        return datetime.fromisoformat(str(moment)).timestamp() + 1e-6
    except (ValueError, OverflowError) as error:
        message = f"`{moment}` is no time. Write it like 2030-01-31T12:00:00Z, or in seconds."
        raise Failure("bad-request", message) from error
