"""Bringing the record up to date with what people changed while no hook was watching."""

from collections.abc import Sequence
from typing import Any

from lspgate.api import Call, Failure, SourceFile
from lspgate_law.chain.log import View
from lspgate_law.events.findings import place_of
from lspgate_law.gate.classifier import Classifier
from lspgate_law.gate.findings import errors
from lspgate_law.law import Law
from lspgate_law.state import FileFindings, RecordedFinding, State


async def catch_up(law: Law, call: Call, owners: Sequence[str] = ()) -> View:
    """The view, once it knows what people did to the law's files and to these owners' files."""
    await law.drain()
    law_files, view = await law.contents.law_files(call), await law.sync()
    if law_files == view.state.law_files and not await _changed(law, call, view.state, owners):
        return view
    async with law.exclusively() as state:
        # The hashes first, so that the settings cannot be older than what goes on record.
        law_files = await law.contents.law_files(call.renewed())
        call = await _with_present_settings(call) if law_files != state.law_files else call
        stale, events = await _changed(law, call, state, owners), dict[str, dict[str, Any]]()
        if law_files != (known := state.law_files):
            content = {
                file: law_files.get(file)
                for file in sorted(law_files.keys() | known.keys())
                if law_files.get(file) != known.get(file)
            }
            events["law-change"] = {"content": content, "facts": {"law_files": law_files}}
            stale |= {f["file"] for f in state.findings(*state.charges) if f["ruled"]}
        if stale:
            events["lapse"] = await _check_again(law, call, sorted(stale))
        if events:
            await law.record_all(call, events)
    return law.view


async def by_present_rules(
    law: Law, call: Call, charges: dict[str, FileFindings]
) -> dict[str, FileFindings]:
    """Without what only older rules found, as a check in the background may still report.

    Call it within `law.exclusively`. A later change of the rules is then left to `catch_up`.
    """
    ruled = [file for file, one in charges.items() if any(f["ruled"] for f in one["faults"])]
    if not ruled:
        return charges
    again, kept = await _check_again(law, await _with_present_settings(call), ruled), {**charges}
    for file in ruled:
        if again["content"][file] == charges[file]["digest"]:  # Or `catch_up` sees to it.
            present = set(map(place_of, again["detail"]["verdicts"][file]["faults"]))
            faults = [f for f in kept[file]["faults"] if not f["ruled"] or place_of(f) in present]
            kept[file] = {**kept[file], "faults": faults}
    return kept


async def _with_present_settings(call: Call) -> Call:
    """Work in the background has those of the call that began it."""
    # Entering would begin an ended conversation anew.
    return call.renewed() if call.conversation.ended else await call.host.enter(call.caller)


async def _changed(law: Law, call: Call, state: State, owners: Sequence[str]) -> set[str]:
    """The owners' files that no longer hold what their findings were made for."""
    return {
        file
        for owner in owners
        for file, held in state.charges.get(owner, {}).items()
        if await law.contents.digest(call, call.locate(file)) != held["digest"]
    }


async def _check_again(law: Law, call: Call, files: Sequence[str]) -> dict[str, Any]:
    """Rules need no server, so they are run again. A server's findings lapse until it is asked."""
    classifier, state = await Classifier.of(call), law.view.state
    servers = sorted({f["server_id"] for f in _all_findings(state) if not f["ruled"]})
    content, verdicts = {}, {}
    for file in files:
        path, parts = call.locate(file), []
        content[file] = await law.contents.digest(call, path)
        try:
            source_file = SourceFile(path, (await call.read(await call.place.admit(path))).data)
        except Failure as failure:
            if failure.reason == "unavailable":
                raise
        else:
            parts = [
                await s.examine(call, source_file) for s in call.host.collect("lspgate_source")
            ]
        verdicts[file] = {
            "faults": errors(classifier.findings(filter(None, parts))),
            "silent": servers,
        }
    return {"content": content, "detail": {"verdicts": verdicts}}


def _all_findings(state: State) -> list[RecordedFinding]:
    return [f for held in state.charges.values() for one in held.values() for f in one["faults"]]
