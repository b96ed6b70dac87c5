"""Gathers what the report says, and puts its sections in order."""

import asyncio
from datetime import UTC, datetime
from importlib.resources import files

from lspgate.api import VERSION, Call, Failure, Result, counted
from lspgate.api.git import git
from lspgate.api.law import Entry
from lspgate_exports import params
from lspgate_exports.mining.history import history
from lspgate_exports.mining.loader import load_models
from lspgate_exports.output import output_to
from lspgate_exports.process import replay_all
from lspgate_exports.report import sections
from lspgate_exports.report.markup import Markup, tag
from lspgate_exports.report.timeline import build_timeline

_POLICY = "default-src 'none'; style-src 'unsafe-inline'; img-src data:"


async def export(call: Call, given: params.ToFile) -> Result:
    async with output_to(call, given.output) as output:
        # Each of these may fail, as on a damaged chain. The page then says so in its place.
        gate = await call.invoke("gate.check")
        vector = await call.invoke("conformance.vector")
        chain = await call.invoke("receipt.validate")
        entries, key = await _record(call)
        log, models = await history(call, entries), (await load_models(call)).values()
        replays = await replay_all(log, [m for m in models if not isinstance(m, Failure)])
        unloaded = [model.message for model in models if isinstance(model, Failure)]
        timeline = await asyncio.to_thread(build_timeline, entries)
        name, state = call.place.rules.name(call.workspace), gate.data.get("gate", "UNKNOWN")
        about = [await _revision(call), f"{datetime.now(UTC):%Y-%m-%d %H:%M} UTC"]
        body = [
            sections.header(name, about if call.place.on_host else [call.place.name, *about]),
            sections.gate(state, gate, chain),
            sections.tally(timeline, len(entries)),
            sections.axes(vector),
            sections.errors(timeline),
            sections.conversations(timeline),
            await asyncio.to_thread(sections.process, log, replays, unloaded),
            sections.chain(chain, entries[-1] if entries else None, key),
            tag("footer", f"Written by lspgate {VERSION}. All times are UTC."),
        ]
        await output.write(
            ["<!doctype html>\n", _page(f"{name}: gate {state.lower()}", body), "\n"]
        )
    summary = f"gate {state}, {counted(len(timeline.conversations), 'conversation')}."
    return output.result("text/html", summary, gate=state)


async def _record(call: Call) -> tuple[list[Entry], str]:
    """The entries and the public key, as far as they can be read even from a damaged chain."""
    try:
        return await call.receipts.entries(), await call.receipts.public_key()
    except Failure:
        return [], "none"


def _page(title: str, body: list[Markup]) -> Markup:
    style = (files(__package__) / "style.css").read_text()
    head = [
        tag("meta", charset="utf-8"),
        tag("meta", http_equiv="Content-Security-Policy", content=_POLICY),
        tag("meta", name="viewport", content="width=device-width, initial-scale=1"),
        tag("link", rel="icon", href="data:,"),
        tag("title", title),
        tag("style", Markup(style)),
    ]
    return tag("html", tag("head", head), tag("body", tag("main", body)), lang="en")


async def _revision(call: Call) -> str:
    """The branch and commit, which tell a reviewer what the page is about. Empty outside git."""
    answer = await git(call, "rev-parse", "HEAD", "--abbrev-ref", "HEAD")
    commit, _, branch = answer.output.decode(errors="replace").strip().partition("\n")
    return commit and f"{branch} at {commit[:10]}"
