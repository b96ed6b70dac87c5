"""An action, a call of it, and the host that runs that. Each of the three names the others."""

from collections.abc import Awaitable, Callable, Mapping, Sequence
from contextlib import AbstractAsyncContextManager
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Generic, Literal, Protocol, cast

from lspgate.api.actions import Amend, Attempt, Command, Effect, P, Policy, Ruling, Run
from lspgate.api.callers import Account, Caller, Conversation, Scope
from lspgate.api.config import Config
from lspgate.api.journal import Journal
from lspgate.api.law import Receipts
from lspgate.api.places import Place
from lspgate.api.results import Failure, Result
from lspgate.api.text import SourceFile


@dataclass(frozen=True)
class Action(Generic[P]):
    name: str
    summary: str
    params: type[P]
    handler: Callable[["Call", P], Awaitable[Result]]
    access: Literal["user", "admin"] = "user"
    effect: Effect = "read"
    command: Command | None = None
    tool: bool = False
    """Offered to models over MCP."""
    method: str | None = None
    """Its name as a request to `lspgate lsp`."""
    scoped: bool = True
    """False for one that must work with a broken configuration or an unreachable place.
    Such an action runs on the host with default settings."""
    policy: Policy | None = None
    """How the gate treats it. By default one that reads is `open`, and one that writes `waits`.

    open        Runs whatever the gate's state.
    waits       Denied while the andon is pulled.
    navigation  Asks about code. Under the andon it carries a notice, and strict mode allows it
                only in the files at fault.
    recovery    A way out, such as a repair. Under the andon an agent's shell may still run it.
    human-only  Open, but can loosen the gate or change whom it binds. No agent's shell may run it.
    """
    aliases: Sequence[str] = ()
    """Older names, which can be called and are not listed."""
    receipt: Literal["auto", "own", "none"] = "auto"
    """Who records it. `auto`: the law does, if it writes or is denied. `own`: its handler records
    what it writes. `none`: it only passes on another call, which is recorded in its place."""

    def schema(self) -> dict[str, Any]:
        """The parameters' JSON Schema, without what would only cost a model tokens."""
        schema = self.params.model_json_schema()
        for part in (schema, *schema["properties"].values()):
            part.pop("title", None)
            if part.get("default", ...) is None:
                del part["default"]
                given = [kind for kind in part.pop("anyOf", ()) if kind != {"type": "null"}]
                if given:
                    part.update(given[0] if len(given) == 1 else {"anyOf": given})
        schema.pop("description", None)
        return schema


@dataclass(frozen=True)
class Folders:
    """lspgate's own folders on the host. `--state` moves them all."""

    config: Path
    data: Path
    """Installed servers and other things that can be fetched again."""
    state: Path
    """Accounts, keys, receipts and logs. Only the owner can open it."""
    cache: Path


class Host(Protocol):
    """What the daemon offers to plugins."""

    folders: Folders
    actions: Mapping[str, Action[Any]]

    async def call(self, caller: Caller, name: str, params: Mapping[str, Any]) -> Result:
        """Take a call through the whole pipeline. A failure is a result, not an exception."""

    async def enter(self, caller: Caller) -> "Call":
        """Resolve a caller's account and scope, for a transport that needs them between calls."""

    async def invoke(self, call: "Call", name: str, params: Mapping[str, Any]) -> Result:
        """See `Call.invoke`."""

    def run(
        self, call: "Call", attempt: Attempt, amend: Amend | None = None
    ) -> AbstractAsyncContextManager[Run]:
        """Ask the gate, run the block, and record how it went. The paths must be admitted.

        A denial raises `Failure("gate")`, whose cause is the fault if it could not be recorded.
        `amend` is for a caller that has a rule of its own, and gets the last word.
        """

    async def ask_gate(self, call: "Call", attempt: Attempt) -> Ruling:
        """Ask every gate about a step inside an action. Any denial or exception wins."""

    def collect(self, hook: str, **arguments: Any) -> list[Any]:
        """What each plugin returns from a hook, leaving out None."""

    async def notify(self, hook: str, **arguments: Any) -> list[Any]:
        """Like `collect`, for hooks whose implementations may be `async`."""

    def authenticate(self, token: str | None) -> Account:
        """The live account behind a token, or `Failure("not-authorized")`."""

    async def end_conversation(self, account: str, conversation: str) -> bool:
        """End a conversation and all that runs in it. False if there was none."""

    def user_config(self) -> Config:
        """The user's settings alone, for work that belongs to no workspace."""

    def action_for(self, argv: Sequence[str]) -> Action[Any] | None:
        """The action that these arguments of `lspgate` would run, also through `tool call`."""


@dataclass(frozen=True)
class Call:
    """An authorized caller in a resolved scope."""

    host: Host
    caller: Caller
    account: Account
    conversation: Conversation
    place: Place
    workspace: str
    """The workspace on the host. `place.root` is the same workspace as the place sees it."""
    config: Config
    _journals: dict[str, Journal] = field(default_factory=dict)

    @property
    def site(self) -> tuple[str, str]:
        """The place and the workspace, which together have one record of each kind."""
        # The plain sandbox shows each workspace at one path, so there the host's path names it.
        place = self.place.name
        return place, self.workspace if place in ("host", "sandbox") else self.place.root

    @property
    def receipts(self) -> Receipts:
        return cast(Receipts, self.offered("lspgate_receipts", call=self))

    @property
    def scope(self) -> Scope:
        return Scope(self.conversation, self.place.key, self.place.directory)

    async def invoke(self, name: str, /, **params: Any) -> Result:
        """Run another action in this scope. It passes the path guard and is not gated again."""
        return await self.host.invoke(self.renewed(), name, params)

    async def journal(self, root: str | None = None) -> Journal:
        """A tree's journal, the workspace's by default, brought up to date once per call."""
        root = root or self.place.root
        if root not in self._journals:
            self._journals[root] = await self.place.journal(root)
        return self._journals[root]

    def renewed(self) -> "Call":
        """The same call, but seeing the changes made since it began."""
        return replace(self, _journals={})

    async def read(self, path: str) -> SourceFile:
        """An admitted text file within the size limit, or `Failure("unreadable")`."""
        data = await self.place.read(path, self.config.limits.max_file_bytes)
        return SourceFile.of_text(path, data)

    def show(self, path: str) -> str:
        """A path as results show it: relative to the workspace where it lies inside."""
        return self.place.rules.relative(path, self.place.root)

    def locate(self, shown: str) -> str:
        """The inverse of `show`."""
        return self.place.rules.join(self.place.root, shown)

    def progress(self, message: str) -> None:
        self.caller.progress(message)

    def offered(self, hook: str, **arguments: Any) -> object:
        """What the one plugin that implements this hook gives."""
        for offer in self.host.collect(hook, **arguments):
            return offer
        raise Failure("unavailable", f"No plugin implements {hook}. Reinstall lspgate.")
