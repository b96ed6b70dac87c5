"""What an agent may never do, and what it may still do under the andon. Pure functions."""

from collections.abc import Sequence
from fnmatch import fnmatchcase

from lspgate.api import Attempt, Denial
from lspgate_law.contents import is_law_file
from lspgate_law.gate import shell
from lspgate_law.gate.facts import GateFacts, policy_of

_FORBIDDEN_NAME = "ANTI-LLM-SURFACE-001"


def fixed_denial(attempt: Attempt, facts: GateFacts) -> Denial | None:
    """A denial that holds whatever is on record."""
    if attempt.kind == "action":
        changes = facts.policy == "recovery"
    else:
        changes = attempt.kind in ("edit", "shell") or attempt.effect == "write"
    if not changes:
        return None
    if facts.reader or _has_read_only_model(facts):
        who, why = "This model is in `read_only_models`", "read-only model"
        if facts.reader:
            who, why = f"The account {facts.reader} is a reader", "reader account"
        way = "Read, search and report what should change; someone else makes the change."
        return Denial(f"{who}, so it may not edit or run commands. {way}", {"why": why})
    if any(map(is_law_file, facts.files)) or (
        attempt.kind == "shell" and shell.writes_law_file(attempt.command or "")
    ):
        message = "lspgate.toml and .lspgate/ are the law, and only a person edits them."
        if attempt.kind == "shell":
            message += " The gate cannot tell that this line only reads them, as `cat` would."
        return Denial(f"{message} Say what should change, and why.", {"why": "protected file"})
    for argv, action in facts.shell_actions.items():
        if action and action.policy == "human-only" and not _wants_help(argv):
            words = action.command.words if action.command else action.name
            message = f"`lspgate {words}` can loosen the law, so it is for people."
            way = "Fix the finding, or ask the person to run it."
            return Denial(f"{message} {way}", {"why": "command for people"})
    return None


def is_way_out(attempt: Attempt, facts: GateFacts) -> bool:
    files = facts.files
    if attempt.kind == "shell":
        words = shell.lone(attempt.command or "")
        if words is None:
            return False
        if shell.program(words[0]) == "lspgate":
            return _asks_or_recovers(tuple(words[1:]), facts)
        if shell.aborts_git(words):
            return True
        has_forbidden = any(f["code"] == _FORBIDDEN_NAME for f in facts.blockers.andon_errors)
        if has_forbidden and shell.removes_only(words, facts.settings.forbidden):
            return True
        files = facts.shell_files
    elif attempt.kind != "edit":
        return False
    return bool(files) and all(file in facts.blockers.blocking_files for file in files)


def _asks_or_recovers(argv: tuple[str, ...], facts: GateFacts) -> bool:
    if _wants_help(argv):
        return True
    action = facts.shell_actions.get(argv)
    if action is None or any(word.startswith(("-o", "--output")) for word in argv):
        return False
    policy = policy_of(action)
    return policy == "recovery" or (action.effect == "read" and policy != "waits")


def _has_read_only_model(facts: GateFacts) -> bool:
    model, patterns = facts.model, facts.settings.read_only_models
    return model is not None and any(fnmatchcase(model.lower(), p.lower()) for p in patterns)


def _wants_help(argv: Sequence[str]) -> bool:
    return (
        not argv
        or argv[0] in ("help", "--version")
        or (argv[-1] in ("-h", "--help") and "--" not in argv)
    )
