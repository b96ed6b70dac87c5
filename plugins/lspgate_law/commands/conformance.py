"""`conformance`."""

from dataclasses import replace
from typing import Any

from lspgate.api import Call, Result
from lspgate_law.chain.evidence import iso
from lspgate_law.commands.params import Delta, Score, VectorOf
from lspgate_law.gate.check import GateResult, check_path, check_workspace
from lspgate_law.registry import law_of

_MAX_ENTRIES = 10_000


async def check_uri(call: Call, path: str | None) -> GateResult:
    law = law_of(call)
    if path is None or path == call.place.root:
        return await check_workspace(law, call)
    return await check_path(law, call, path)


async def vector(call: Call, params: VectorOf) -> Result:
    return _result(call, await check_uri(call, params.uri), None)


async def score(call: Call, params: Score) -> Result:
    found = await check_workspace(law_of(call), call, params.base, params.all)
    return _result(call, found, params.strict_mode)


async def delta(call: Call, params: Delta) -> Result:
    law = law_of(call)
    await check_workspace(law, call)
    last = (await law.sync()).seq
    seq = min(last, params.since_seq + _MAX_ENTRIES)
    deltas: list[dict[str, Any]] = [
        {
            "seq": entry.seq,
            "time": iso(entry.time),
            "event": entry.kind,
            "receipt_id": entry.receipt_id,
            # An axis that is no longer listed is unknown by omission.
            "changes": {effect.key[0]: effect.value or "unknown" for effect in scores},
        }
        for entry in await law.entries(params.since_seq, until=seq)
        if (scores := [effect for effect in entry.effects if effect.kind == "score"])
    ]
    lines = [
        f"{row['seq']}  {row['time']}  {row['event']}: "
        + ", ".join(f"{axis} {status}" for axis, status in row["changes"].items())
        for row in deltas
    ]
    more = seq < last
    lines.append(f"{'More follow' if more else 'Nothing later'}. Ask again with --since {seq}.")
    return Result(text="\n".join(lines), data={"deltas": deltas, "seq": seq, "more": more})


def _result(call: Call, found: GateResult, strict_mode: bool | None) -> Result:
    vector = found.vector if strict_mode is None else replace(found.vector, strict_mode=strict_mode)
    text = "\n".join(
        [f"Judged: {found.scope}.", *vector.rows(), vector.summary(), *call.config.notes]
    )
    data = {**vector.to_json(), "seq": found.seq, "receipt_id": found.receipt_id}
    return Result(text=text, data=data)
