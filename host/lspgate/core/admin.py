"""The host's own actions: tools, conversations, accounts and trust."""

import json
import os
import time
from dataclasses import asdict
from typing import Any

from pydantic import Field

from lspgate.api import Action, Call, Command, Failure, HostPath, Params, Result, hookimpl
from lspgate.api.callers import Role
from lspgate.core.accounts import Accounts
from lspgate.core.authority import real_path, split_place
from lspgate.core.conversations import Conversations
from lspgate.core.settings import Settings


class ToolList(Params):
    all: bool = Field(False, description="List every action, not only the tools for models.")


class ToolCall(Params):
    name: str = Field(description="A name from `lspgate tool list`.")
    arguments: str = Field("{}", description="Its parameters, as a JSON object.")


class ConversationId(Params):
    id: str = Field(description="An id from `lspgate conversation list`.")


class AccountName(Params):
    name: str = Field(pattern=r"^\w[\w.@-]{0,63}$", description="The account's name.")


class NewAccount(AccountName):
    role: Role = Field(description="A reader only asks, a user also writes, an admin manages.")
    root: list[HostPath] = Field([], description="A host folder that it may use. Repeatable.")
    place: list[str] = Field([], description="A place beside the host, as for --on. Repeatable.")


class Trust(Params):
    remove: bool = Field(False, description="Withdraw the trust instead.")


class AdminActions:
    def __init__(
        self, accounts: Accounts, conversations: Conversations, settings: Settings
    ) -> None:
        self._accounts = accounts
        self._conversations = conversations
        self._settings = settings

    @hookimpl
    def lspgate_actions(self) -> list[Action[Any]]:
        return [
            Action(
                "tool.list",
                "List the tools and their parameters.",
                ToolList,
                self._list_tools,
                command=Command("tool list"),
                scoped=False,
            ),
            Action(
                "tool.call",
                "Call a tool or any other action with JSON parameters, as a model would.",
                ToolCall,
                self._call_tool,
                command=Command(
                    "tool call",
                    ["name", "arguments"],
                    examples=["""tool call LspHover '{"file_path": "a.py", "symbol": "total"}'"""],
                ),
                scoped=False,
                receipt="none",
            ),
            Action(
                "conversation.list",
                "List this account's live conversations.",
                Params,
                self._list_conversations,
                command=Command("conversation list"),
                scoped=False,
            ),
            Action(
                "conversation.end",
                "End a conversation: cancel its calls and release its servers.",
                ConversationId,
                self._end_conversation,
                command=Command("conversation end", ["id"]),
                scoped=False,
            ),
            Action(
                "account.add",
                "Create an account and print its token, once.",
                NewAccount,
                self._add_account,
                "admin",
                "write",
                Command("account add", ["name"], examples=["account add ci --role user --root ."]),
                scoped=False,
                policy="human-only",
            ),
            Action(
                "account.list",
                "List the accounts.",
                Params,
                self._list_accounts,
                "admin",
                command=Command("account list"),
                scoped=False,
            ),
            Action(
                "account.revoke",
                "Delete an account. Its running calls fail at once.",
                AccountName,
                self._revoke_account,
                "admin",
                "write",
                Command("account revoke", ["name"]),
                scoped=False,
                policy="human-only",
            ),
            Action(
                "trust",
                "Let this workspace name programs to run, until its lspgate.toml changes.",
                Trust,
                self._trust,
                "admin",
                "write",
                Command("trust"),
                policy="human-only",
            ),
        ]

    async def _list_tools(self, call: Call, params: ToolList) -> Result:
        tools, lines = [], []
        for action in call.host.actions.values():
            if action.tool or params.all:
                schema = action.schema()
                tools.append(
                    {"name": action.name, "description": action.summary, "inputSchema": schema}
                )
                lines.append(f"{action.name}({', '.join(schema['properties'])})")
                lines.append(f"    {action.summary}")
        return Result(text="\n".join(lines), data={"tools": tools})

    async def _call_tool(self, call: Call, params: ToolCall) -> Result:
        try:
            arguments = json.loads(params.arguments)
        except ValueError as error:
            raise Failure("bad-request", f"The parameters are not JSON: {error}.") from error
        if not isinstance(arguments, dict):
            raise Failure("bad-request", 'The parameters must be an object, like {"query": "x"}.')
        # Not `invoke`: this is a transport, and the tool must meet the gate under its own name.
        return await call.host.call(call.caller, params.name, arguments)

    async def _list_conversations(self, call: Call, _: Params) -> Result:
        now = time.monotonic()
        rows = [
            {"id": found.id, "idle_seconds": round(now - found.used), "running": len(found.tasks)}
            for found in self._conversations.of(call.account.name)
        ]
        lines = ["{id}  idle {idle_seconds} s, {running} running".format(**row) for row in rows]
        return Result(text="\n".join(lines) or "No conversations.", data={"conversations": rows})

    async def _end_conversation(self, call: Call, params: ConversationId) -> Result:
        ended = await self._conversations.end(call.account.name, params.id)
        text = f"Ended {params.id}." if ended else f"{params.id} was not live; nothing to end."
        return Result(text=text, data={"ended": ended})

    async def _add_account(self, call: Call, params: NewAccount) -> Result:
        roots = [real_path(root) for root in params.root]
        for root in roots:
            if not os.path.isdir(root):
                raise Failure("bad-request", f"The root {root} is no folder. Check its path.")
        kinds = [place.kind for place in call.host.collect("lspgate_place")]
        for place in params.place:
            split_place(place, kinds)
        token = self._accounts.add(params.name, params.role, roots, params.place)
        text = f"Added the {params.role} {params.name}. Its token is shown only now:\n{token}"
        return Result(text=text, data={"name": params.name, "role": params.role, "token": token})

    async def _list_accounts(self, call: Call, _: Params) -> Result:
        accounts = self._accounts.all()
        lines = [
            f"{account.name}  {account.role}  roots: {', '.join(account.roots or ()) or 'none'}"
            f"  places: {', '.join(account.places or ())}"
            for account in accounts
        ]
        text = "\n".join(lines) or "No accounts. Create one with `lspgate account add`."
        return Result(text=text, data={"accounts": [asdict(account) for account in accounts]})

    async def _revoke_account(self, call: Call, params: AccountName) -> Result:
        self._accounts.revoke(params.name)
        try:
            await self._conversations.end_each(self._conversations.of(params.name))
        finally:
            await call.host.notify("lspgate_account_ended", name=params.name)
        return Result(text=f"Revoked {params.name}.")

    async def _trust(self, call: Call, params: Trust) -> Result:
        if params.remove:
            self._settings.distrust(call)
            return Result(text="This workspace may no longer name programs to run.")
        path, content = await self._settings.trust(call)
        if not content:
            return Result(text=f"Trusted this workspace until {path} has settings.")
        shown = json.dumps(content, indent=2, ensure_ascii=False, default=str)
        return Result(text=f"Trusted {path} until its settings change:\n{shown}")
