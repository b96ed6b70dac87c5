"""What the law records of the pipeline. Its own failures never fail the call that it observes."""

import asyncio
import logging
from collections.abc import Awaitable, Sequence

from lspgate.api import Attempt, Call, ChangeReport, Failure, Result, Verdict
from lspgate_law.gate import recording
from lspgate_law.hashing import fingerprint
from lspgate_law.registry import Laws, law_of

logger = logging.getLogger(__name__)


async def on_verdicts(call: Call, verdicts: Sequence[Verdict]) -> None:
    await _quietly(recording.record_verdicts(law_of(call), call, verdicts))


async def on_changes(call: Call, report: ChangeReport) -> None:
    # An edit gets its receipt also if the next one cancels its review.
    await asyncio.shield(_quietly(recording.record_changes(law_of(call), call, report)))


async def on_result(call: Call, attempt: Attempt, result: Result) -> None:
    """Record a denial, or an action that changed the law's surroundings."""
    law = law_of(call)
    action = call.host.actions.get(attempt.name) if attempt.kind == "action" else None
    receipt = action.receipt if action else "auto"
    if result.reason == "gate":
        if attempt.kind == "stop" or receipt == "none" or "receipt_id" in result.data:
            return  # It has a receipt already.
        facts = {
            "attempt": attempt.kind,
            "why": result.data.get("why", "another gate"),
            "codes": result.data.get("active_andon_codes", []),
            "files": result.data.get("blocking_files", []),
            "paths": [call.show(path) for path in attempt.paths],
            # A command line can hold a secret.
            "command_hash": attempt.command and fingerprint(attempt.command),
            "model": attempt.model,
        }
        await law.record_or_queue(
            call, "denial", action=attempt.name, outcome="denied", facts=facts
        )
    elif receipt == "auto":
        Laws.of(call.host).generation += 1
        if law.exists:
            await law.record_or_queue(call, "action", action=attempt.name, outcome=result.status)


async def _quietly(work: Awaitable[None]) -> None:
    try:
        await work
    except Failure as failure:
        if failure.reason in ("not-authorized", "bad-config"):
            raise
        logger.warning("the law missed a verdict: %s", failure.message)
    except Exception:
        logger.exception("the law missed a verdict")
