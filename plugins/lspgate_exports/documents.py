"""The two virtual documents that the exports provide, as Markdown."""

from collections import Counter

from lspgate.api import Call, Failure, Result, counted
from lspgate_exports import params
from lspgate_exports.lsif.actions import last_dump
from lspgate_exports.lsif.dump import sources
from lspgate_exports.mining import wording
from lspgate_exports.mining.graph import Graph
from lspgate_exports.mining.history import history
from lspgate_exports.mining.loader import load_models
from lspgate_exports.process import replay_all


async def show(call: Call, given: params.Document) -> Result:
    writers = {"lsif://workspace": _index, "anti-llm://process-model": _process_model}
    writer = writers.get(given.uri.rstrip("/"))
    if writer is None:
        raise Failure("bad-request", f"There is no such document. Name {' or '.join(writers)}.")
    return Result(text="\n\n".join(await writer(call)))


async def _index(call: Call) -> list[str]:
    """A dump takes too long for a hover, so this tells what one would cover, and the last held."""
    files = Counter((await sources(call, call.place.root)).values())
    listing = [f"{language}: {counted(count, 'file')}" for language, count in files.most_common()]
    parts = ["# LSIF index", "## Files in a known language", _verbatim(listing or ["none"])]
    if description := last_dump(call):
        return [*parts, "## The last export", _verbatim(description.splitlines())]
    return [*parts, "Nothing was exported lately. Run `lspgate export lsif -o dump.lsif`."]


async def _process_model(call: Call) -> list[str]:
    log, models = await history(call), (await load_models(call)).values()
    replays = await replay_all(log, [model for model in models if not isinstance(model, Failure)])
    graph = Graph.of(log.cases(replays[0].model.case)).to_mermaid(wording.measures(replays[0]))
    report = [line for found in replays for line in wording.violations(found).splitlines()]
    report += [line for m in models if isinstance(m, Failure) for line in m.message.splitlines()]
    return ["# Process model", f"```mermaid\n{graph}\n```", "## Declare", _verbatim(report)]


def _verbatim(lines: list[str]) -> str:
    """Indented, because a name could close a fence."""
    return "\n".join(f"    {line}" for line in lines)
