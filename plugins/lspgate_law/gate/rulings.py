"""The gate's ruling on an attempt: a pure function of facts."""

import re
from collections.abc import Sequence
from dataclasses import replace

from lspgate.api import Attempt, Denial, Notice, counted
from lspgate_law.gate import limits
from lspgate_law.gate.context import agent_context, refusal_lines, repair_lines
from lspgate_law.gate.facts import Blockers, GateFacts
from lspgate_law.gate.findings import listing, shortened
from lspgate_law.hashing import fingerprint
from lspgate_law.state import RecordedFinding

Ruling = Denial | Notice | None

SHOWN = 8
"""How many findings a ruling lists."""
_UNKNOWN = "lspgate's gate is unknown, not clear."


def decide(attempt: Attempt, facts: GateFacts) -> Ruling:
    if denial := limits.fixed_denial(attempt, facts):
        return denial
    if not heeds_the_record(attempt, facts):
        return unknown(facts.blockers, deny=False)
    if facts.policy is not None:
        return _own_action(attempt, facts)
    if attempt.kind == "stop":
        return _stop(attempt, facts)
    return _agents_tool(attempt, facts)


def heeds_the_record(attempt: Attempt, facts: GateFacts) -> bool:
    """Whether `facts.blockers` can deny it. If not, they need not be loaded."""
    if facts.policy is not None:
        return attempt.kind == "edit" or facts.policy in ("navigation", "waits")
    return not (attempt.kind == "read" or (attempt.kind, attempt.effect) == ("other", "read"))


def stop_mark(attempt: Attempt, blockers: Blockers) -> str:
    """Equal for stops that have the same grounds, of which only the first is refused."""
    grounds = sorted((f["file"], f["code"], f["message"]) for f in blockers.errors)
    reason = _at_stop(attempt, blockers).unknown_reason
    # Without its numbers, which move while a check goes on.
    return fingerprint(grounds or (reason and re.sub(r"Checked .*|\d", "", reason)))[:32]


def stop_outcome(attempt: Attempt, blockers: Blockers, ruling: Ruling) -> str:
    if isinstance(ruling, Denial):
        return "refused"
    if blockers.errors:
        return "passed-with-findings"
    is_unknown = blockers.lapsed or _at_stop(attempt, blockers).unknown_reason
    return "unknown" if is_unknown else "passed"


def unknown(blockers: Blockers, deny: bool) -> Ruling:
    """What follows if the gate cannot be evaluated. None if it can."""
    if blockers.unknown_reason is None:
        return None
    if deny:
        head = f"The gate cannot be evaluated, which strict mode denies. {blockers.unknown_reason}"
        return _denial(blockers, "unknown", (), head, "If you cannot mend that, tell the person.")
    return Notice(f"{_UNKNOWN} {blockers.unknown_reason}")


def _own_action(attempt: Attempt, facts: GateFacts) -> Ruling:
    """The workspace's state decides, whoever owns the finding."""
    now, settings, navigates = facts.blockers, facts.settings, facts.policy == "navigation"
    if not now.andon:
        return unknown(now, settings.strict and now.damaged and settings.andon == "deny")
    inside = any(file in now.blocking_files for file in facts.files)
    if settings.andon == "deny" and not inside and (settings.strict or not navigates):
        return _denial(
            now,
            "andon",
            now.andon_errors,
            f"The andon is pulled in this workspace, so {attempt.name} has to wait.",
            "Fix that, then run `lspgate gate check`. Diagnostics still work, and so do the "
            "other tools and repairs in those files.",
        )
    if not navigates:
        return None
    found = [*listing(now.andon_errors, 3), *refusal_lines(now.refusals)]
    return Notice("\n".join(["The andon is pulled; see `lspgate gate check`:", *found]))


def _agents_tool(attempt: Attempt, facts: GateFacts) -> Ruling:
    now = facts.blockers
    stopped = now.andon and facts.settings.andon == "deny"
    if not (stopped or now.unknown_reason) or limits.is_way_out(attempt, facts):
        return unknown(now, deny=False)
    if not stopped:
        return unknown(now, facts.settings.strict)
    if not now.andon_errors:
        head, way = "The andon is pulled by a refusal on record.", "Ask the person to lift it."
    else:
        head = f"The andon is pulled: your changes have {counted(len(now.andon_errors), 'error')}."
        way = "Fix that first."
    names = " ".join(shortened([f"{file}," for file in sorted(now.blocking_files)], SHOWN))
    return _denial(
        now,
        "andon",
        now.andon_errors,
        head,
        f"{way} Until then you can edit, restore or delete only {names} read and search, abort a "
        "git operation, remove a forbidden package, and run one `lspgate` query at a time, such "
        "as `lspgate diagnostics explain FILE CODE`.",
    )


def _stop(attempt: Attempt, facts: GateFacts) -> Ruling:
    """Refused for the conversation's own errors, and only once for each set of them."""
    now, found = _at_stop(attempt, facts.blockers), facts.described_errors
    is_repeat = stop_mark(attempt, facts.blockers) in facts.refused_stops
    errors = counted(len(now.errors), "error")
    notes = [f"{_UNKNOWN} {now.unknown_reason}"] if now.unknown_reason else []
    if now.errors and not is_repeat:
        head = f"Your changes left {errors}. Fix that before you finish."
        way = "If you cannot, or you only want to ask something, say so and stop again."
        return _denial(now, "own errors", now.errors, head, *notes, way, listed=found)
    if now.errors:
        return Notice("\n".join([f"The agent stopped with {errors} of its own:", *found, *notes]))
    if now.unknown_reason:
        return unknown(now, facts.settings.strict and not is_repeat)
    if not (now.lapsed or now.refusals):
        return None
    files = sorted({finding["file"] for finding in now.lapsed})
    lines = [f"{file} had errors and changed unchecked; run `lspgate check`." for file in files]
    return Notice("\n".join([*shortened(lines, SHOWN), *refusal_lines(now.refusals)]))


def _at_stop(attempt: Attempt, blockers: Blockers) -> Blockers:
    reasons = filter(None, [blockers.unknown_reason, *attempt.unchecked])
    return replace(blockers, unknown_reason="\n".join(reasons) or None)


def _denial(
    blockers: Blockers,
    why: str,
    findings: Sequence[RecordedFinding],
    head: str,
    *tail: str,
    listed: Sequence[str] = (),
) -> Denial:
    context = agent_context(findings, blockers.refusals, blockers.seq)
    found = [
        *(listed or listing(findings, SHOWN)),
        *refusal_lines(blockers.refusals),
        *repair_lines(context),
    ]
    data = {**context, "why": why, "blocking_files": sorted({f["file"] for f in findings})}
    return Denial("\n".join([head, *found, *tail]), data)
