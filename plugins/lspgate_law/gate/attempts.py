"""An attempt at the gate, in three steps: load the facts, decide, record."""

from contextlib import suppress
from dataclasses import replace
from typing import Any

from lspgate.api import Action, Attempt, Call, Denial, Failure, Notice, changes_of, servers_of
from lspgate.api.law import LAW
from lspgate.system.paths import ON_WINDOWS
from lspgate_law.gate import limits, rulings, shell
from lspgate_law.gate.blockers import find_blockers, unknown_because
from lspgate_law.gate.facts import GateFacts, policy_of
from lspgate_law.gate.findings import diagnostics, summary
from lspgate_law.gate.recording import author_name
from lspgate_law.gate.rulings import Ruling, decide
from lspgate_law.gate.windows_shells import as_sh
from lspgate_law.registry import Laws, law_of
from lspgate_law.state import FIRED, WORKSPACE, conversation_owner


async def rule_on(call: Call, attempt: Attempt) -> Ruling:
    return None if _only_gets_a_notice(call, attempt) else await _rule_on(call, attempt)


async def notice_for(call: Call, attempt: Attempt) -> Notice | None:
    """Asked apart from the gate, so that a transport can answer first."""
    ruling = await _rule_on(call, attempt) if _only_gets_a_notice(call, attempt) else None
    return ruling if isinstance(ruling, Notice) else None


def _only_gets_a_notice(call: Call, attempt: Attempt) -> bool:
    action = _action(call, attempt) if attempt.kind == "action" else None
    return bool(action and action.policy == "navigation" and not call.config.table(LAW).strict)


async def _rule_on(call: Call, attempt: Attempt) -> Ruling:
    """Never raises, since the host would take that as a denial, also outside strict mode."""
    try:
        if attempt.command and (ON_WINDOWS or attempt.name.lower() == "powershell"):
            attempt = replace(attempt, command=as_sh(attempt.command))
        facts = await _load_facts(call, attempt)
        ruling = decide(attempt, facts)
        if attempt.kind == "stop":
            await _record_stop(call, attempt, facts, ruling)
        return ruling
    except Exception as error:
        may_deny = attempt.kind in ("edit", "shell") and call.config.table(LAW).strict
        return rulings.unknown(unknown_because(error), may_deny)


async def _load_facts(call: Call, attempt: Attempt) -> GateFacts:
    """Reads the record only where it can matter."""
    action, models = _action(call, attempt), Laws.of(call.host).models
    if attempt.model:
        models[call.conversation] = attempt.model
    argvs = shell.lspgate_calls(attempt.command or "") if attempt.kind == "shell" else ()
    facts = GateFacts(
        call.config.table(LAW),
        policy=policy_of(action) if action else "open" if attempt.kind == "action" else None,
        reader=call.account.name if call.account.role == "reader" else None,
        model=models.get(call.conversation),
        files=[call.show(path) for path in attempt.paths],
        shell_actions={argv: call.host.action_for(argv) for argv in argvs},
    )
    if not rulings.heeds_the_record(attempt, facts):
        # A model that asks for findings should hear that some are not on record yet.
        if action and action.tool and (law := law_of(call)).queued:
            return replace(facts, blockers=await find_blockers(law, call))
        return facts
    if limits.fixed_denial(attempt, facts):
        return facts
    if action:
        facts = await _with_the_workspaces_blockers(call, action, facts)
        return await _with_the_symbols_file(call, attempt, facts)
    if attempt.kind == "stop":
        return await _at_stop(call, attempt, facts)
    return await _with_the_agents_blockers(call, attempt, facts)


async def _with_the_workspaces_blockers(
    call: Call, action: Action[Any], facts: GateFacts
) -> GateFacts:
    if not action.scoped:
        with suppress(Failure):
            call = await call.host.enter(call.caller)
    law = law_of(call)
    if not (facts.policy == "navigation" or law.exists):
        return facts
    blockers = await find_blockers(law, call, WORKSPACE, FIRED)
    return replace(facts, settings=call.config.table(LAW), blockers=blockers)


async def _with_the_symbols_file(call: Call, attempt: Attempt, facts: GateFacts) -> GateFacts:
    """A question that names no file is about the file that declares its symbol."""
    symbol = getattr(attempt.params, "symbol", None)
    if symbol and not facts.files and facts.blockers.andon and facts.settings.strict:
        with suppress(Failure):
            declaration = await servers_of(call).declaration(call, symbol)
            return replace(facts, files=[call.show(declaration.file.path)])
    return facts


async def _with_the_agents_blockers(call: Call, attempt: Attempt, facts: GateFacts) -> GateFacts:
    # A subagent is no way around its parent's andon.
    owners = sorted({_owner(call, attempt.agent), _owner(call, None)})
    blockers, place, files = await find_blockers(law_of(call), call, *owners), call.place, []
    if blockers.blocking_files and (words := shell.lone(attempt.command or "")):
        paths = [place.rules.join(place.directory, name) for name in shell.files_handled(words)]
        files = [call.show(await place.real_path(path)) for path in paths if "\0" not in path]
    return replace(facts, blockers=blockers, shell_files=files)


async def _at_stop(call: Call, attempt: Attempt, facts: GateFacts) -> GateFacts:
    law, owner = law_of(call), _owner(call, attempt.agent)
    blockers = await find_blockers(law, call, owner)
    if not attempt.is_reviewed:
        # Another file's edit may have mended a server's error. Rules look at one file, and hold.
        blockers = replace(blockers, errors=[error for error in blockers.errors if error["ruled"]])
    errors = diagnostics(blockers.errors)
    described = await changes_of(call).describe(call, errors, rulings.SHOWN) if errors else []
    refused = {*law.memory.get(f"stops {owner}", ()), *law.view.state.stops.get(owner, ())}
    return replace(facts, blockers=blockers, described_errors=described, refused_stops=refused)


async def _record_stop(call: Call, attempt: Attempt, facts: GateFacts, ruling: Ruling) -> None:
    law, key = law_of(call), f"stops {_owner(call, attempt.agent)}"
    mark = rulings.stop_mark(attempt, facts.blockers)
    outcome = rulings.stop_outcome(attempt, facts.blockers, ruling)
    # Also in memory, or a record that cannot be written would hold the agent in a loop.
    if isinstance(ruling, Denial):
        law.memory.setdefault(key, set()).add(mark)
    elif outcome == "passed":
        law.memory.pop(key, None)
    await law.record_or_queue(
        call,
        "stop",
        conversation=author_name(call, attempt.agent),
        outcome=outcome,
        facts={**summary(facts.blockers.errors), "set": mark},
    )


def _action(call: Call, attempt: Attempt) -> Action[Any] | None:
    """An action that edits files asks again, with their paths, as an `edit`."""
    return call.host.actions.get(attempt.name) if attempt.kind in ("action", "edit") else None


def _owner(call: Call, agent: str | None) -> str:
    return conversation_owner(call.account.name, author_name(call, agent))
