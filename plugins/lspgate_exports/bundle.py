"""`export bundle`: an exported chain, with the analysis of it under one more signature."""

import asyncio
import json
from datetime import UTC, datetime
from typing import Any

from lspgate.api import VERSION, Call, Failure, Result, counted
from lspgate_exports import params
from lspgate_exports.conformance import conformance
from lspgate_exports.mining import ocel
from lspgate_exports.mining.graph import Graph
from lspgate_exports.mining.history import history
from lspgate_exports.mining.loader import choose
from lspgate_exports.output import output_to
from lspgate_exports.process import declare_json, graph_json, replay_all


async def export(call: Call, given: params.Bundle) -> Result:
    if given.project_root and not call.place.rules.contains(call.place.root, given.project_root):
        raise Failure(
            "bad-request",
            f"{given.project_root} is outside this workspace. Name it with --workspace.",
        )
    async with output_to(call, given.output) as output:
        bundle = await call.receipts.seal(await _gather(call, given.include_ocel))
        await output.write(json.JSONEncoder(indent=1).iterencode(bundle))
        await output.write(["\n"])
    summary = (
        f"{counted(len(bundle['receipts']), 'receipt')}. Check it anywhere with "
        f"`lspgate receipt validate --file FILE --public-key {bundle['public_key']}`."
    )
    # A caller who gets no file gets the parts as data too, and need not parse the text.
    keys = ("public_key", "discipline_id", "head", "vector") if given.output else bundle
    return output.result("application/json", summary, **{key: bundle[key] for key in keys})


async def _gather(call: Call, include_ocel: bool) -> dict[str, Any]:
    models = await choose(call, None)
    vector = await conformance(call)
    chain = await call.receipts.export()
    # Up to the exported head, so that every part speaks of the same history.
    log = await history(call, await call.receipts.entries(until=chain["head"]["sequence"]))
    replays = await replay_all(log, models)
    bundle = {
        "tool": f"lspgate {VERSION}",
        "created": ocel.stamp(datetime.now(UTC)),
        "vector": vector,
        "graph": graph_json(Graph.of(log.cases(replays[0].model.case)), replays[0]),
        "declare": declare_json(replays),
    }
    if include_ocel:
        parts = ocel.sections(log).items()
        bundle["ocel"] = await asyncio.to_thread(lambda: {name: list(of) for name, of in parts})
    return bundle | chain
