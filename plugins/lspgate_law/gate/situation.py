"""What stands against a conversation or a workspace, by the record alone."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from lspgate.api import Call, Denial, Failure
from lspgate_law.chain.faults import Damage
from lspgate_law.gate.context import agent_context, refusal_lines, repair_lines
from lspgate_law.gate.faults import listing, shortened
from lspgate_law.gate.intake import catch_up
from lspgate_law.law import Law
from lspgate_law.mesh.state import Fault
from lspgate_law.settings import LAW
from lspgate_rules.source import is_excluded

logger = logging.getLogger(__name__)

SHOWN = 8
"""How many findings a ruling lists."""


@dataclass(frozen=True)
class Situation:
    errors: Sequence[Fault] = ()
    lapsed: Sequence[Fault] = ()
    refusals: Sequence[dict[str, Any]] = ()
    blocking_files: set[str] = field(default_factory=set)
    doubt: str | None = None
    """Why the gate cannot be evaluated, with the way out."""
    damaged: bool = False
    seq: int = -1

    @cached_property
    def andon_errors(self) -> list[Fault]:
        return [fault for fault in self.errors if fault["andon"]]

    @property
    def andon(self) -> bool:
        return bool(self.andon_errors or self.refusals)

    def denial(
        self, why: str, faults: Sequence[Fault], *lines: str, listed: Sequence[str] = ()
    ) -> Denial:
        context = agent_context(faults, self.refusals, self.seq)
        found = [
            *(listed or listing(faults, SHOWN)),
            *refusal_lines(self.refusals),
            *repair_lines(context),
        ]
        data = {**context, "why": why, "blocking_files": sorted({f["file"] for f in faults})}
        return Denial("\n".join([lines[0], *found, *lines[1:]]), data)


async def assess(law: Law, call: Call, *holders: str) -> Situation:
    """Never raises: what cannot be evaluated is a doubt."""
    try:
        law.pay()
        seq, state = law.seq, law.log.state
        if not (state.law_files or state.charges or await law.contents.law_files(call)):
            return Situation((), (), state.all_refusals(), set(state.refusals), seq=seq)
        # Worked out once for each state of the files, so that much debt slows no call down.
        journal = await call.journal()
        moment = journal, journal.cursor, call.config, law.log.head
        if law.memory.get("assessed at") != moment:
            law.memory |= {"assessed at": moment, "situations": {}}
        known: dict[Sequence[str], Situation] = law.memory["situations"]
        if holders in known:
            return known[holders]
        now = await _assess(law, call, holders)
        if all(call.locate(fault["file"]) in journal.files for fault in now.errors):
            known[holders] = now
        return now
    except Exception as error:
        if isinstance(error, Damage) and call.config.table(LAW).strict:
            law.mirror(True)
        return in_doubt(error)


def in_doubt(error: Exception) -> Situation:
    if isinstance(error, Failure):
        return Situation(doubt=error.message, damaged=isinstance(error, Damage))
    logger.error("the gate could not be evaluated", exc_info=error)
    way = "Please report it with the log that `lspgate daemon status` names."
    return Situation(doubt=f"It met a fault of its own: {error!r}. {way}")


async def _assess(law: Law, call: Call, holders: Sequence[str]) -> Situation:
    broken = (await law.laws.rulebook(call)).errors if await law.contents.law_files(call) else ()
    state, settings = await catch_up(law, call, holders), call.config.table(LAW)
    errors, lapsed = (
        [f for f in state.faults(*holders, lapsed=lapsed) if not is_excluded(f["file"], settings)]
        for lapsed in (False, True)
    )
    files = {fault["file"] for fault in errors if fault["andon"]}
    for holder in holders:
        for file in files & state.charges.get(holder, {}).keys():
            files.update(state.charges[holder][file].get("causes", ()))
    files.update(state.refusals)
    doubt = " ".join(shortened(broken, 3)) or None
    return Situation(errors, lapsed, state.all_refusals(), files, doubt, seq=law.seq)
