"""The gate's rulings: what stays admitted under the andon, and what no agent may ever do."""

import re
from contextlib import suppress
from dataclasses import replace
from fnmatch import fnmatchcase

from lspgate.api import Attempt, Call, Denial, Failure, Notice, counted
from lspgate.api.law import LAW
from lspgate_law.gate import limits, shell
from lspgate_law.gate.blockers import SHOWN, Blockers, find_blockers, unknown_because
from lspgate_law.gate.context import refusal_lines
from lspgate_law.gate.findings import diagnostics, listing, shortened, summary
from lspgate_law.gate.recording import author_name
from lspgate_law.hashing import fingerprint
from lspgate_law.law import Law
from lspgate_law.registry import Laws, law_of
from lspgate_law.state import FIRED, WORKSPACE, conversation_owner

Ruling = Denial | Notice | None

_UNKNOWN = "lspgate's gate is unknown, not clear."


async def rule_on(call: Call, attempt: Attempt) -> Ruling:
    """Never raises, since the host would take that as a denial, also outside strict mode."""
    try:
        return await _rule_on(call, attempt)
    except Exception as error:
        may_deny = attempt.kind in ("edit", "shell") and call.config.table(LAW).strict
        return _unknown(unknown_because(error), may_deny)


async def notice_for(call: Call, attempt: Attempt) -> Notice | None:
    """What the law has to say where it could not deny. Never raises."""
    try:
        ruling = await _own_action(call, attempt) if _is_undeniable(call, attempt) else None
    except Exception as error:
        ruling = _unknown(unknown_because(error), False)
    return ruling if isinstance(ruling, Notice) else None


def _is_undeniable(call: Call, attempt: Attempt) -> bool:
    navigates = attempt.kind == "action" and attempt.name in limits.NAVIGATION
    return navigates and not call.config.table(LAW).strict


async def _rule_on(call: Call, attempt: Attempt) -> Ruling:
    if _is_undeniable(call, attempt):
        return None
    if attempt.model:
        Laws.of(call.host).models[call.conversation] = attempt.model
    if denial := limits.denial(call, attempt, _has_read_only_model(call)):
        return denial
    if attempt.kind == "action" or (attempt.name in call.host.actions and attempt.kind == "edit"):
        return await _own_action(call, attempt)
    if attempt.kind == "stop":
        return await _stop(law_of(call), call, attempt)
    if attempt.kind == "read" or (attempt.kind == "other" and attempt.effect == "read"):
        return None
    return await _agents_tool(call, attempt)


async def _own_action(call: Call, attempt: Attempt) -> Ruling:
    """The workspace's state decides, whoever owns the finding."""
    navigates = attempt.name in limits.NAVIGATION
    if not (navigates or attempt.kind == "edit" or limits.waits_for_andon(attempt)):
        owes = attempt.name == "LspDiagnostics" and law_of(call).queued
        return _unknown(await find_blockers(law_of(call), call), False) if owes else None
    if not call.host.actions[attempt.name].scoped:
        with suppress(Failure):
            call = await call.host.enter(call.caller)
    law, settings = law_of(call), call.config.table(LAW)
    if not (navigates or law.exists):
        return None
    now = await find_blockers(law, call, WORKSPACE, FIRED)
    if not now.andon:
        return _unknown(now, settings.strict and now.damaged and settings.andon == "deny")
    inside = any(call.show(path) in now.blocking_files for path in attempt.paths)
    if settings.andon == "deny" and not inside and (settings.strict or not navigates):
        return now.denial(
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


async def _agents_tool(call: Call, attempt: Attempt) -> Ruling:
    settings = call.config.table(LAW)
    # A subagent is no way around its parent's andon.
    owners = {_owner(call, attempt), _owner(call, replace(attempt, agent=None))}
    now = await find_blockers(law_of(call), call, *sorted(owners))
    stopped = now.andon and settings.andon == "deny"
    if not (stopped or now.unknown_reason) or await _is_way_out(call, attempt, now):
        return _unknown(now, False)
    if not stopped:
        return _unknown(now, settings.strict)
    if not now.andon_errors:
        head, way = "The andon is pulled by a refusal on record.", "Ask the person to lift it."
    else:
        head = f"The andon is pulled: your changes have {counted(len(now.andon_errors), 'error')}."
        way = "Fix that first."
    names = " ".join(shortened([f"{file}," for file in sorted(now.blocking_files)], SHOWN))
    return now.denial(
        "andon",
        now.andon_errors,
        head,
        f"{way} Until then you can edit, restore or delete only {names} read and search, abort a "
        "git operation, remove a forbidden package, and run one `lspgate` query at a time, such "
        "as `lspgate diagnostics explain FILE CODE`.",
    )


async def _is_way_out(call: Call, attempt: Attempt, now: Blockers) -> bool:
    paths = list(attempt.paths)
    if attempt.kind == "shell":
        words = shell.lone(attempt.command or "")
        if words is None:
            return False
        if shell.program(words[0]) == "lspgate":
            return limits.is_query(call, words[1:])
        if shell.aborts_git(words):
            return True
        has_forbidden = any(
            finding["code"] == "ANTI-LLM-SURFACE-001" for finding in now.andon_errors
        )
        if has_forbidden and shell.removes_only(words, call.config.table(LAW).forbidden):
            return True
        place = call.place
        paths = [place.rules.join(place.directory, name) for name in shell.files_handled(words)]
        paths = [await place.real_path(path) for path in paths if "\0" not in path]
    elif attempt.kind != "edit":
        return False
    return bool(paths) and all(call.show(path) in now.blocking_files for path in paths)


async def _stop(law: Law, call: Call, attempt: Attempt) -> Ruling:
    """Refused for the conversation's own errors, and only once for each set of them."""
    owner, strict = _owner(call, attempt), call.config.table(LAW).strict
    now = await find_blockers(law, call, owner)
    if attempt.unchecked:
        now = replace(
            now, unknown_reason="\n".join(filter(None, [now.unknown_reason, *attempt.unchecked]))
        )
    grounds = sorted((f["file"], f["code"], f["message"]) for f in now.errors)
    # Without its numbers, which move while a check goes on.
    mark = fingerprint(
        grounds or (now.unknown_reason and re.sub(r"Checked .*|\d", "", now.unknown_reason))
    )[:32]
    # Also in memory, or a record that cannot be written would hold the agent in a loop.
    refused: set[str] = law.memory.setdefault(f"stops {owner}", set())
    is_repeat = mark in refused or mark in law.view.state.stops.get(owner, ())
    errors = counted(len(now.errors), "error")
    found = await call.changes.describe(call, diagnostics(now.errors), SHOWN) if now.errors else []
    unknown_reasons = [f"{_UNKNOWN} {now.unknown_reason}"] if now.unknown_reason else []
    ruling: Ruling
    if now.errors and not is_repeat:
        head = f"Your changes left {errors}. Fix that before you finish."
        way = "If you cannot, or you only want to ask something, say so and stop again."
        ruling = now.denial("own errors", now.errors, head, *unknown_reasons, way, listed=found)
    elif now.errors:
        ruling = Notice(
            "\n".join([f"The agent stopped with {errors} of its own:", *found, *unknown_reasons])
        )
    elif now.unknown_reason:
        ruling = _unknown(now, strict and not is_repeat)
    elif now.lapsed or now.refusals:
        unchecked = sorted({finding["file"] for finding in now.lapsed})
        lines = [
            f"{file} had errors and changed unchecked; run `lspgate check`." for file in unchecked
        ]
        ruling = Notice("\n".join([*shortened(lines, SHOWN), *refusal_lines(now.refusals)]))
    else:
        ruling = None
    if isinstance(ruling, Denial):
        outcome = "refused"
        refused.add(mark)
    elif now.errors or now.unknown_reason or now.lapsed:
        outcome = "passed-with-findings" if now.errors else "unknown"
    else:
        outcome = "passed"
        del law.memory[f"stops {owner}"]
    facts = {**summary(now.errors), "set": mark}
    author = author_name(call, attempt.agent)
    await law.record_or_queue(call, "stop", conversation=author, outcome=outcome, facts=facts)
    return ruling


def _unknown(now: Blockers, deny: bool) -> Ruling:
    if now.unknown_reason is None:
        return None
    if deny:
        head = f"The gate cannot be evaluated, which strict mode denies. {now.unknown_reason}"
        return now.denial("unknown", (), head, "If you cannot mend that, tell the person.")
    return Notice(f"{_UNKNOWN} {now.unknown_reason}")


def _has_read_only_model(call: Call) -> bool:
    patterns = call.config.table(LAW).read_only_models
    model = Laws.of(call.host).models.get(call.conversation) if patterns else None
    return model is not None and any(fnmatchcase(model.lower(), p.lower()) for p in patterns)


def _owner(call: Call, attempt: Attempt) -> str:
    return conversation_owner(call.account.name, author_name(call, attempt.agent))
