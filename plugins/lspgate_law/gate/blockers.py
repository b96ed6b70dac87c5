"""Reading from the record what stands against a conversation or a workspace."""

import logging
from collections.abc import Sequence

from lspgate.api import Call, Failure
from lspgate.api.law import LAW
from lspgate_law.chain.errors import Damage
from lspgate_law.gate.catching_up import catch_up
from lspgate_law.gate.facts import Blockers
from lspgate_law.gate.findings import shortened
from lspgate_law.law import Law

logger = logging.getLogger(__name__)


async def find_blockers(law: Law, call: Call, *owners: str) -> Blockers:
    """Never raises: what cannot be evaluated has an `unknown_reason`."""
    try:
        await law.drain()
        view = await law.sync()
        state = view.state
        if not (state.law_files or state.charges or await law.contents.law_files(call)):
            return Blockers((), (), state.all_refusals(), set(state.refusals), seq=view.seq)
        # Worked out once for each state of the files, so that much debt slows no call down.
        journal = await call.journal()
        key = journal, journal.cursor, call.config, law.view.receipt_id
        if law.memory.get("blockers key") != key:
            law.memory |= {"blockers key": key, "blockers": {}}
        known: dict[Sequence[str], Blockers] = law.memory["blockers"]
        if owners in known:
            return known[owners]
        now = await _find_blockers(law, call, owners)
        if all(call.locate(finding["file"]) in journal.files for finding in now.errors):
            known[owners] = now
        return now
    except Exception as error:
        if isinstance(error, Damage) and call.config.table(LAW).strict:
            await law.write_andon_file(True)
        return unknown_because(error)


def unknown_because(error: Exception) -> Blockers:
    if isinstance(error, Failure):
        return Blockers(unknown_reason=error.message, damaged=isinstance(error, Damage))
    logger.error("the gate could not be evaluated", exc_info=error)
    way = "Please report it with the log that `lspgate daemon status` names."
    return Blockers(unknown_reason=f"It met a fault of its own: {error!r}. {way}")


async def _find_blockers(law: Law, call: Call, owners: Sequence[str]) -> Blockers:
    broken = (
        (await law.extensions.rulebook(call)).errors if await law.contents.law_files(call) else ()
    )
    view, settings = await catch_up(law, call, owners), call.config.table(LAW)
    state = view.state
    errors, lapsed = (
        [f for f in state.findings(*owners, lapsed=lapsed) if not settings.excludes(f["file"])]
        for lapsed in (False, True)
    )
    files = {finding["file"] for finding in errors if finding["andon"]}
    for owner in owners:
        for file in files & state.charges.get(owner, {}).keys():
            files.update(state.charges[owner][file].get("causes", ()))
    files.update(state.refusals)
    unknown_reason = " ".join(shortened(broken, 3)) or None
    return Blockers(errors, lapsed, state.all_refusals(), files, unknown_reason, seq=view.seq)
