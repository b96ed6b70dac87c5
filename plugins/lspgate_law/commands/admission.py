"""`admission`."""

from lspgate.api import Call, Failure, Result, counted
from lspgate.api.law import AxisStatus
from lspgate_law.commands.conformance import check_uri
from lspgate_law.commands.params import AdmissionStatus, Lift, Refusal
from lspgate_law.commands.results import with_receipt
from lspgate_law.conformance import Vector, canonical_axis
from lspgate_law.gate.context import command, refusal_lines
from lspgate_law.registry import law_of


async def status(call: Call, params: AdmissionStatus) -> Result:
    found = await check_uri(call, params.uri)
    listed = found.vector.statuses
    unlisted = "it is not in `axes` under [law], and nothing was found on it"
    asked = {
        axis: listed.get(axis) or AxisStatus(axis, "unknown", unlisted)
        for axis in map(canonical_axis, params.axes or listed)
    }
    vector = Vector(asked, found.vector.strict_mode)
    data = {
        **vector.to_json(),
        "admits_release": found.vector.admits_release,
        "axes": {axis: one.status for axis, one in asked.items()},
        "refusals": found.refusals,
    }
    return Result(text="\n".join([*vector.rows(), *refusal_lines(found.refusals)]), data=data)


async def refuse(call: Call, params: Refusal) -> Result:
    law, file, axis = law_of(call), call.show(params.uri), canonical_axis(params.axis)
    if (await call.place.kinds([params.uri]))[0] is None:
        raise Failure("unreadable", f"{file} does not exist. Check the path.")
    entry = await law.record(
        call,
        "refusal",
        action="admission.refuse",
        outcome="refused",
        content=await law.contents.digests(call, [params.uri]),
        facts={"file": file, "axis": axis, "reason": params.reason},
    )
    way = command("admission lift", file, axis)
    text = f"{axis} is refused for {file}, and the andon is pulled until `{way}`."
    return with_receipt(entry, text, entry.facts)


async def lift(call: Call, params: Lift) -> Result:
    law = law_of(call)
    await law.sync()
    async with law.exclusively() as state:
        refusals = state.all_refusals()
        lifted = [
            {"file": found["file"], "axis": found["axis"]}
            for found in refusals
            if (params.uri is None or found["file"] == call.show(params.uri))
            and (params.axis is None or found["axis"] == canonical_axis(params.axis))
        ]
        if not lifted or (params.uri is None and len(lifted) > 1):
            ask = "Name one of these:" if refusals else "There is no refusal on record."
            raise Failure("bad-request", "\n".join([ask, *refusal_lines(refusals)]))
        facts = {"lifted": lifted, "reason": params.reason}
        entry = await law.record(call, "lift", action="admission.lift", facts=facts)
    text = f"Lifted {counted(len(lifted), 'refusal')}; {len(refusals) - len(lifted)} left."
    return with_receipt(entry, text, {"lifted": lifted})
