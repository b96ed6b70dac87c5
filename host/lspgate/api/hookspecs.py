"""The hooks that a plugin may implement. Built-in plugins have no others.

A plugin is a module or a class, named by an entry point in the group `lspgate`. A class is
instantiated with the `Host`. An implementation takes only the arguments that it uses. Those marked
"may be async" are awaited.
"""

from collections.abc import Callable, Iterable, Mapping
from contextlib import AbstractAsyncContextManager
from typing import Any

import pluggy

from lspgate.api.actions import Attempt, Denial, Notice, StreamCommand
from lspgate.api.callers import Account, Caller, Conversation
from lspgate.api.calls import Action, Call
from lspgate.api.changes import ChangeReport
from lspgate.api.checkers import Changes, LanguageServers, Source
from lspgate.api.config import Section
from lspgate.api.law import AxisStatus, Receipts, RuleBook
from lspgate.api.places import PlaceKind
from lspgate.api.results import Diagnostic, Result
from lspgate.api.text import SourceFile
from lspgate.api.verdicts import Verdict

hookspec = pluggy.HookspecMarker("lspgate")
hookimpl = pluggy.HookimplMarker("lspgate")


@hookspec
def lspgate_actions() -> Iterable[Action[Any]] | None:
    """Rows for the action table. Asked once, at start."""


@hookspec
def lspgate_stream_commands() -> Iterable[StreamCommand[Any]] | None:
    """Commands that speak a protocol on their standard streams. Asked once, at start."""


@hookspec
def lspgate_sections() -> Iterable[Section[Any]] | None:
    """The top-level configuration keys that the plugin reads. Asked once, at start."""


@hookspec
def lspgate_place() -> PlaceKind | None:
    """A kind of place for `--on`. Asked once, at start."""


@hookspec
def lspgate_source() -> Source | None:
    """A source of findings beside the language servers."""


@hookspec
def lspgate_language_servers() -> LanguageServers | None:
    """Access to language servers, for other plugins."""


@hookspec
def lspgate_changes() -> Changes | None:
    """The means to tell what a change broke, for other plugins."""


@hookspec
def lspgate_receipts(call: Call) -> Receipts | None:
    """The chain of receipts of the call's workspace, for other plugins."""


@hookspec
def lspgate_rules(call: Call) -> RuleBook | None:
    """The rules behind a source's findings. The gate asks, so it must be quick. May be async."""


@hookspec
def lspgate_axes(call: Call) -> Iterable[AxisStatus] | None:
    """Further evidence on any axis, asked at each gate check. May be async."""


@hookspec
def lspgate_fixes(
    call: Call, file: SourceFile, code: str
) -> Iterable[tuple[Diagnostic, str | None]] | None:
    """A source's findings with this code, each with any text to put in its place. May be async."""


@hookspec
def lspgate_write_output(call: Call, path: str, text: str) -> bool | None:
    """Write a command's `-o FILE`, an admitted `HostPath`. True once done. May be async."""


@hookspec
def lspgate_excluded(call: Call) -> Callable[[str], bool] | None:
    """Tells the files, as shown, whose findings never count, and which so need no verdict."""


@hookspec
def lspgate_recorded(call: Call, agent: str | None) -> Iterable[Diagnostic] | None:
    """The errors on record against the call's conversation, or a subagent of it. May be async."""


@hookspec
def lspgate_mcp_app(
    caller_of: Callable[[Mapping[str, Any]], Caller],
) -> AbstractAsyncContextManager[Any] | None:
    """An ASGI app for `/mcp`, alive inside the context. `caller_of` takes a request's ASGI scope.

    May be async.
    """


@hookspec
def lspgate_gate(call: Call, attempt: Attempt) -> Denial | Notice | None:
    """Judge an attempt from recorded state, calling no action. May be async.

    Every plugin is asked, and any denial or exception wins.
    """


@hookspec
def lspgate_notice(call: Call, attempt: Attempt) -> Notice | None:
    """What should be said of an action that the gates let pass. May be async.

    It cannot deny, so a transport may answer first and ask later.
    """


@hookspec
def lspgate_record(call: Call, attempt: Attempt, result: Result) -> None:
    """An attempt was answered or denied, and its caller does not know yet. May be async.

    Raising `Failure` replaces the answer, so nothing is acknowledged that was not recorded.
    """


@hookspec
def lspgate_verdicts(call: Call, verdicts: list[Verdict]) -> None:
    """Saved files were checked, through whichever transport. May be async."""


@hookspec
def lspgate_judged(call: Call, judgement: ChangeReport) -> None:
    """A conversation's edit was judged, or its findings were checked again. May be async.

    One edit may be told in several parts: the edited files first, their dependents later.
    """


@hookspec
def lspgate_conversation_ended(conversation: Conversation) -> None:
    """A conversation ended: release what it held. May be async."""


@hookspec
def lspgate_settle(conversation: Conversation) -> None:
    """The older name of `lspgate_conversation_ended`."""


@hookspec
def lspgate_account_ended(name: str) -> None:
    """An account was revoked, and its conversations have ended. May be async."""


@hookspec
def lspgate_place_ended(name: str) -> None:
    """The place with this `--on` name was removed or replaced. May be async."""


@hookspec
def lspgate_status(account: Account) -> Mapping[str, Any] | None:
    """Keys to add to this account's `daemon status`."""


@hookspec
def lspgate_doctor(call: Call) -> Result | None:
    """Lines and keys to add to `doctor`, which fails unless the status is `ok`. May be async."""


@hookspec
def lspgate_tick() -> bool | None:
    """Housekeeping, about twice a second. True keeps an idle daemon alive."""


@hookspec
def lspgate_shutdown() -> None:
    """The daemon is stopping. May be async."""
