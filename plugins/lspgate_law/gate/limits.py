"""What an agent may never do, andon or not, and how each of lspgate's actions is classed."""

from collections.abc import Sequence

from lspgate.api import Attempt, Call, Denial
from lspgate_law.contents import is_law_file
from lspgate_law.gate import shell

NAVIGATION = frozenset(
    {
        "LspGoToDefinition",
        "LspFindReferences",
        "LspHover",
        "LspDocumentSymbol",
        "LspWorkspaceSymbol",
    }
)
LAW_NOUNS = (
    "diagnostics",
    "admission",
    "snapshot",
    "state",
    "mesh",
    "receipt",
    "release",
    "repair",
)
"""Their actions weigh the gate themselves, and write their own receipts."""

# Upkeep and the ways out. Any other action that writes, a third party's too, waits for the andon.
_OPEN_NOUNS = (
    *LAW_NOUNS,
    *("edit", "server", "conversation", "daemon", "account", "trust", "agent"),
    *("sandbox", "computer", "rules", "export", "ocel", "process", "report", "tool"),
)
_FOR_PEOPLE = frozenset(
    {"diagnostics.clear", "admission.lift", "snapshot.restore", "receipt.reseal", "trust"}
    | {"state.transition", "mesh.fire", "agent.off", "agent.setup", "account.add"}
    | {"account.revoke", "sandbox.add", "sandbox.remove", "computer.pair", "computer.unpair"}
)
"""These loosen the law, or change whom and where it binds."""
_MENDING = ("repair.", "server.reload", "server.start", "server.stop")


def noun(action: str) -> str:
    return action.partition(".")[0]


def waits_for_andon(attempt: Attempt) -> bool:
    is_open = noun(attempt.name) in _OPEN_NOUNS and attempt.name != "server.install"
    return attempt.effect == "write" and not is_open


def is_query(call: Call, argv: Sequence[str]) -> bool:
    """Whether these arguments of `lspgate` only ask, or mend in a way that the daemon gates."""
    if _wants_help(argv) or list(argv) == ["daemon", "stop"]:
        return True
    action = call.host.action_for(argv)
    if action is None or any(word.startswith(("-o", "--output")) for word in argv):
        return False
    return action.effect == "read" or action.name.startswith(_MENDING)


def denial(call: Call, attempt: Attempt, read_only_model: bool) -> Denial | None:
    if attempt.kind == "action":
        changes = attempt.name == "repair.apply"
    else:
        changes = attempt.kind in ("edit", "shell") or attempt.effect == "write"
    if not changes:
        return None
    if call.account.role == "reader" or read_only_model:
        who = "This model is in `read_only_models`"
        why = "read-only model"
        if call.account.role == "reader":
            who, why = f"The account {call.account.name} is a reader", "reader account"
        way = "Read, search and report what should change; someone else makes the change."
        return Denial(f"{who}, so it may not edit or run commands. {way}", {"why": why})
    command = attempt.command or ""
    if any(is_law_file(call.show(path)) for path in attempt.paths) or (
        attempt.kind == "shell" and shell.writes_law_file(command)
    ):
        message = "lspgate.toml and .lspgate/ are the law, and only a person edits them."
        return Denial(f"{message} Say what should change, and why.", {"why": "protected file"})
    if attempt.kind == "shell" and "lspgate" in command:
        for argv in shell.lspgate_calls(command):
            action = call.host.action_for(argv)
            if action and action.name in _FOR_PEOPLE and not _wants_help(argv):
                words = action.command.words if action.command else action.name
                message = f"`lspgate {words}` can loosen the law, so it is for people."
                way = "Fix the finding, or ask the person to run it."
                return Denial(f"{message} {way}", {"why": "command for people"})
    return None


def _wants_help(argv: Sequence[str]) -> bool:
    return (
        not argv
        or argv[0] in ("help", "--version")
        or (argv[-1] in ("-h", "--help") and "--" not in argv)
    )
