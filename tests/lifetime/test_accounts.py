"""Accounts: what each may reach, and what revoking one does."""

import asyncio
import json
import os

import pytest

from lspgate.api import Action, Params, Result, hookimpl
from lspgate.core.accounts import Accounts
from support.scripted import PULL, check, lines, scripted


async def add(project, name, role="user", root=(".",), **more):
    added = await project.call("account.add", name=name, role=role, root=list(root), **more)
    assert added.status == "ok", added.text
    return added.data["token"]


def as_account(project, token, **fields):
    return project.caller(**{"token": token, "directory": None, "workspace": None, **fields})


async def test_two_accounts_see_nothing_of_each_other(project):
    server = scripted(project)
    project.write({"ann/a.my": "BAD secret of ann\n", "bob/a.my": "\nBAD\n"})
    os.symlink("../ann/a.my", project.root / "bob/link.my")
    tokens = {name: await add(project, name, root=[name]) for name in ("ann", "bob")}
    ann, bob = (as_account(project, token, conversation="same") for token in tokens.values())
    assert lines(await project.call("LspDiagnostics", ann, file_path="a.my")) == [1]
    assert lines(await project.call("LspDiagnostics", bob, file_path="a.my")) == [2]

    theirs = project.root / "ann"
    for path in (str(theirs / "a.my"), "../ann/a.my", "link.my", "../ann/missing.my"):
        result = await project.call("LspDiagnostics", bob, file_path=path)
        assert (result.status, result.reason) == ("refused", "not-authorized")
    inside = as_account(project, tokens["bob"], workspace=str(theirs))
    assert (await project.call("check", inside, paths=["."])).reason == "not-authorized"
    standing = as_account(project, tokens["bob"], directory=str(theirs))
    assert (await project.call("check", standing, paths=["."])).reason == "not-authorized"
    assert "secret" not in json.dumps((await project.call("check", bob, paths=["."])).to_json())

    assert [[row["pid"] for row in project.servers(token)] for token in tokens.values()] == [
        [pid] for pid in server.launches
    ]
    assert not project.servers()
    await project.call("conversation.end", bob, id="same")
    assert [row["slots"] for row in project.servers(tokens["ann"])] == [1]
    listed = (await project.call("conversation.list", bob)).data["conversations"]
    assert "same" not in [row["id"] for row in listed]


async def test_accounts_in_one_folder_share_no_server_and_no_verdict(project):
    server = scripted(project)
    project.write({"a.my": "BAD\n"})
    for token in (await add(project, "ann"), await add(project, "bob"), None):
        assert lines(await check(project, token=token)) == [1]
    assert [message["pid"] for message in server.received(PULL)] == server.launches
    assert len(server.launches) == 3


async def test_the_server_limit_is_each_accounts_own(project):
    server = scripted(project, limits={"max_servers": 1})
    project.write({"a.my": "BAD\n"})
    for name in ("ann", "bob"):
        await check(project, token=await add(project, name))
    assert len(server.alive) == 2


async def test_a_location_outside_the_roots_has_no_source_line(project):
    project.write({"ann/a.my": "word\n", "bob/b.my": "secret\n"})
    span = {end: {"line": 0, "character": 0} for end in ("start", "end")}
    there = {"uri": (project.root / "bob/b.my").as_uri(), "range": span}
    offer, reply = {"definitionProvider": True}, {"textDocument/definition": [there]}
    scripted(project, capabilities=offer, replies=reply)
    ann = as_account(project, await add(project, "ann", root=["ann"]))
    result = await project.call("LspGoToDefinition", ann, file_path="a.my", line=1, character=1)
    assert len(result.locations) == 1 and "secret" not in json.dumps(result.to_json())


@pytest.mark.parametrize("by", ["this daemon", "another daemon"])
async def test_revocation_between_two_calls_on_a_warm_server(project, by):
    server = scripted(project)
    project.write({"a.my": "BAD\n"})
    token = await add(project, "ann")
    assert lines(await check(project, token=token)) == [1]
    if by == "this daemon":
        await project.call("account.revoke", name="ann")
        assert not server.alive
    else:
        Accounts(project.kernel.folders).revoke("ann")
    result = await check(project, token=token)
    assert (result.status, result.reason, result.exit_code) == ("refused", "not-authorized", 3)
    await add(project, "ann")
    assert (await check(project, token=token)).reason == "not-authorized"


@pytest.mark.parametrize("by", ["this daemon", "another daemon"])
async def test_revocation_during_a_check_withholds_the_verdict(project, by):
    server = scripted(project, hold=[PULL])
    project.write({"a.my": "BAD\n"})
    asking = asyncio.create_task(check(project, token=await add(project, "ann")))
    await server.until(PULL)
    if by == "this daemon":
        await project.call("account.revoke", name="ann")
    else:
        Accounts(project.kernel.folders).revoke("ann")
    server.set(hold=[])
    result = await asking
    assert (result.reason, result.diagnostics) == ("not-authorized", ())


async def test_what_each_role_may_do(project):
    class Three:
        @hookimpl
        def lspgate_actions(self):
            async def answer(call, _):
                return Result()

            return [
                Action("read", "", Params, answer),
                Action("write", "", Params, answer, effect="write"),
                Action("manage", "", Params, answer, access="admin"),
            ]

    project.plugins.append(Three())
    names = ["read", "write", "manage"]
    for count, role in enumerate(("reader", "user", "admin"), 1):
        caller = project.caller(token=await add(project, role, role))
        for name in names:
            expected = "ok" if name in names[:count] else "refused"
            assert (await project.call(name, caller)).status == expected
            assert (await project.call("tool.call", caller, name=name)).status == expected


async def test_a_new_account_has_the_host_and_only_the_roots_given(project):
    project.write({"a.my": "BAD\n", "inner/a.my": "BAD\n"})
    server = scripted(project)
    project.configure(f'allowed_roots = ["{project.root}"]\n{server.record()}')
    bare = as_account(project, await add(project, "bare", root=[]))
    result = await project.call("LspDiagnostics", bare, file_path=str(project.root / "a.my"))
    assert result.reason == "not-authorized"
    result = await check(project, token=await add(project, "ann"), on="sandbox")
    assert result.reason == "not-authorized" and not server.launches
    admin = as_account(project, await add(project, "chief", "admin", ["inner"]))
    wider = await project.call("account.add", admin, name="x", role="user", root=[".."])
    assert wider.reason == "not-authorized"


async def test_a_token_is_kept_nowhere(project):
    token = await add(project, "ann")
    project.write({"a.py": "x = 1\n"})
    assert (await check(project, "a.py", token=token)).status == "clean"
    listed = await project.call("account.list")
    assert [row["name"] for row in listed.data["accounts"]] == ["ann"]
    await project.close()
    kept = [path.read_bytes() for path in project.state.rglob("*") if path.is_file()]
    assert not any(token.encode() in data for data in (*kept, repr(listed).encode()))
    assert (project.state / "state/accounts.json").stat().st_mode & 0o077 == 0


@pytest.mark.parametrize("token", ["", "lspg_", "é\udcff"])
async def test_a_wrong_token_is_never_the_owner(project, token):
    await add(project, "ann")
    assert (await project.call("account.list", project.caller(token=token))).status == "refused"


@pytest.mark.parametrize(
    ("params", "told"),
    [
        ({"name": "owner"}, "exists"),
        ({"name": "ann"}, "exists"),
        ({"name": "a b"}, "`name`"),
        ({"root": ["nowhere"]}, "no folder"),
        ({"place": ["sandbx"]}, "no place `sandbx`"),
    ],
)
async def test_a_mistaken_account_is_not_made(project, params, told):
    await add(project, "ann")
    result = await project.call("account.add", **{"name": "new", "role": "user", **params})
    assert result.reason == "bad-request" and told in result.text
    assert len((await project.call("account.list")).data["accounts"]) == 1
