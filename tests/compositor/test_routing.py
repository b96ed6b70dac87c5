"""Tiers, fallback, capabilities, places, and what a client may not do."""

import pytest

from lspgate.api import Denial, hookimpl
from lspgate_compositor import fallback, service
from lspgate_compositor.tokens import LEGEND, renumber
from support.editor import Refused, codes, editing
from support.languages import TY
from support.places import PLACES, placed
from support.project import PATIENCE, until
from support.scripted import Scripted, notice, scripted

HOVER, COMPLETE = "textDocument/hover", "textDocument/completion"
ACTIONS, EXECUTE = "textDocument/codeAction", "workspace/executeCommand"
RENAME = "textDocument/rename"
SPAN = {end: {"line": 0, "character": 0} for end in ("start", "end")}


@pytest.fixture(autouse=True)
def patient(monkeypatch):
    """A busy machine must not look like a slow server."""
    monkeypatch.setattr(fallback, "GRACE_SECONDS", PATIENCE)
    monkeypatch.setattr(service, "START_SECONDS", PATIENCE)


@pytest.fixture
def tiers(project):
    servers = {id: Scripted(project, id) for id in ("primary", "secondary", "diagnostics-only")}
    project.configure("".join(server.record(tier=id) for id, server in servers.items()))
    project.write({"a.my": "fine\n"})
    return list(servers.values())


async def test_the_secondary_answers_when_the_primary_cannot(project, tiers, monkeypatch):
    primary, secondary, linter = tiers
    async with editing(project) as editor:

        async def hover():
            return (await editor.at(HOVER, "a.my", "fine"))["contents"]

        assert await hover() == "fine\n\n(primary)"
        assert not secondary.received(HOVER)
        for script in (
            {"replies": {HOVER: None}},
            {"replies": {HOVER: {"contents": {"kind": "markdown", "value": ""}}}},
            {"replies": {HOVER: ["malformed"]}},
            {"reject": {HOVER: -32603}},
            {"reject": {}, "hold": [HOVER]},
            {"crash": [HOVER]},
        ):
            if "hold" in script:
                monkeypatch.setattr(fallback, "GRACE_SECONDS", 0.05)
            primary.set(**script)
            assert await hover() == "fine\n\n(secondary)", script

        # With one server down, the other's silence proves nothing.
        secondary.set(replies={HOVER: None})
        refused = await editor.refusal(HOVER, editor.about("a.my", "fine"))
        assert (refused.code, refused.reason) == (-32803, "server-error")
    assert not linter.received(HOVER)


async def test_capabilities_are_those_that_routing_can_honour(project, tiers):
    primary, secondary, linter = tiers
    primary.set(capabilities={"completionProvider": {"triggerCharacters": ["."]}})
    offers = {"triggerCharacters": [".", "<"], "resolveProvider": True}
    secondary.set(capabilities={"completionProvider": offers, "renameProvider": True})
    linter.set(capabilities={"documentFormattingProvider": True})
    primary.set(replies={COMPLETE: [{"label": "first"}]})
    item = {"label": "second", "data": {"own": 1}}
    secondary.set(replies={COMPLETE: [item], "completionItem/resolve": {**item, "detail": "more"}})
    async with editing(project) as editor:
        assert editor.capabilities["completionProvider"] == offers
        assert editor.capabilities["renameProvider"] is True
        assert not editor.capabilities.keys() & {"documentFormattingProvider", "definitionProvider"}
        assert await editor.at("textDocument/formatting", "a.my") is None

        [first] = await editor.at(COMPLETE, "a.my", "fine")
        assert await editor.ask("completionItem/resolve", first) == first
        [second] = await editor.at(COMPLETE, "a.my", "fine", context={"triggerCharacter": "<"})
        assert (await editor.ask("completionItem/resolve", second))["detail"] == "more"
        assert secondary.received("completionItem/resolve")[0]["params"] == item


async def test_a_server_that_never_starts_does_not_hold_up_initialize(project, monkeypatch):
    monkeypatch.setattr(service, "START_SECONDS", 0.05)
    scripted(project, hold=["initialize"])
    project.write({"a.my": ""})
    async with editing(project) as editor:
        assert editor.capabilities["definitionProvider"]


async def test_code_actions_come_from_every_tier_that_navigates(project, tiers):
    for server in tiers:
        server.set(capabilities={"codeActionProvider": True})
        server.set(replies={ACTIONS: [{"title": server.id}]})
    async with editing(project) as editor:
        actions = await editor.at(ACTIONS, "a.my", range=SPAN, context={"diagnostics": []})
        assert [action["title"] for action in actions] == ["primary", "secondary"]


async def test_unknown_methods_go_to_the_primary(project, tiers):
    primary, secondary, _ = tiers
    primary.set(replies={"my/expand": {"text": "expanded"}}, reject={"my/nothing": -32601})
    async with editing(project) as editor:
        editor.notify("$/mine")
        editor.notify("my/note", {"n": 1})
        assert await editor.at("my/expand", "a.my") == {"text": "expanded"}
        assert (await editor.refusal("my/nothing")).code == -32601
        assert (await primary.until("my/note"))["params"] == {"n": 1}
        hidden = {"deep": [{"anywhere": editor.uri("../secret.my")}]}
        assert (await editor.refusal("my/expand", hidden)).reason == "not-authorized"
    assert not primary.received("$/mine") and not secondary.received("my/expand", "my/note")


async def test_a_reply_for_an_older_text_is_not_given(project):
    server = scripted(project, hold=[HOVER])
    async with editing(project) as editor:
        editor.open("a.my", "old\n")
        asking = editor.at(HOVER, "a.my", "old")
        await server.until(HOVER)
        editor.change("a.my", "new\n")
        await editor.diagnostics("a.my")
        server.set(hold=[])
        with pytest.raises(Refused) as refused:
            await asking
        assert refused.value.code == -32801


async def test_an_edit_names_the_editors_versions_not_the_servers(project):
    def edit(*versions):
        uris = [(project.root / name).as_uri() for name in ("a.my", "closed.my")]
        named = [{"uri": uri, "version": n} for uri, n in zip(uris, versions, strict=True)]
        return {"documentChanges": [{"textDocument": one, "edits": []} for one in named]}

    scripted(project, capabilities={"renameProvider": True}, replies={RENAME: edit(70, 71)})
    async with editing(project) as editor:
        editor.open("a.my", "old\n")
        editor.change("a.my", "new\n")
        assert await editor.at(RENAME, "a.my", "new", newName="x") == edit(2, None)


async def test_a_restarted_server_gets_the_buffers_again(project):
    server = scripted(project)
    async with editing(project) as editor:
        editor.open("a.my", "unsaved\n")
        await editor.diagnostics("a.my")
        assert (await project.call("server.stop", id="script")).status == "ok"
        assert (await editor.at(HOVER, "a.my", "unsaved"))["contents"].startswith("unsaved")
        assert len(server.launches) == 2


@pytest.mark.parametrize("kind", [*PLACES, "link"])
async def test_uris_are_translated_both_ways(project, kind):
    project.write({"my lib/lib.py": TY.library, "my lib/use.py": TY.caller})
    link = project.root.with_name("the link")
    link.symlink_to(project.root)
    edits = {"workspace": {"workspaceEdit": {"documentChanges": True}}}
    async with (
        placed(project, "host" if kind == "link" else kind),
        editing(project, edits, root=None if kind == "host" else link) as editor,
    ):
        editor.open("my lib/use.py", TY.caller + "total()\n")
        assert codes(await editor.diagnostics("my lib/use.py")) == ["missing-argument"]
        [found] = await editor.at("textDocument/definition", "my lib/use.py", "total")
        assert found["uri"] == editor.uri("my lib/lib.py")
        edit = await editor.at(RENAME, "my lib/use.py", "total", newName="sum_up")
        assert {uri: len(changes) for uri, changes in edit["changes"].items()} == {
            editor.uri("my lib/lib.py"): 1,
            editor.uri("my lib/use.py"): 3,
        }
        assert {server["place"] for server in project.servers()} == {project.on}


async def test_the_guard_the_gate_and_the_account_hold_for_an_editor(project):
    class Gate:
        @hookimpl
        def lspgate_gate(self, attempt):
            if any(path.endswith("denied.my") for path in attempt.paths):
                return Denial("Not this file.")
            return None

    project.plugins.append(Gate())
    commands = {"executeCommandProvider": {"commands": ["my.run"]}, "codeActionProvider": True}
    offer = {"title": "run", "command": "my.run", "arguments": [1]}
    server = scripted(project, capabilities=commands, replies={ACTIONS: [offer]})
    project.write({"a.my": "fine\n", "denied.my": "fine\n", "../secret.my": "fine\n"})
    (project.root / "link.my").symlink_to(project.root.parent / "secret.my")
    token = project.kernel.accounts.add("guest", "reader", [str(project.root)], [])
    async with editing(project, token=token) as editor:

        async def refusal(name):
            return (await editor.refusal(HOVER, editor.about(name, "fine"))).reason

        editor.open("link.my")
        assert await refusal("../secret.my") == await refusal("link.my") == "not-authorized"
        assert await refusal("denied.my") == "gate"
        [command] = await editor.at(ACTIONS, "a.my", range=SPAN, context={"diagnostics": []})
        for params in (command, offer):
            assert (await editor.refusal(EXECUTE, params)).reason == "not-authorized"
        assert not server.received(HOVER, EXECUTE) and "secret" not in str(server.received())

        assert await editor.at(HOVER, "a.my", "fine")
        assert (await project.call("account.revoke", name="guest")).status == "ok"
        assert await refusal("a.my") == "not-authorized"
        assert not server.alive


async def test_an_open_document_is_refused_once_its_root_is_withdrawn(project):
    server = Scripted(project)
    project.configure(f'allowed_roots = ["{project.root.parent}/other"]\n{server.record()}')
    project.write({"../other/a.my": "fine\n"})
    name = str(project.root.parent / "other/a.my")
    async with editing(project) as editor:
        editor.open(name)
        assert await editor.at(HOVER, name, "fine")
        project.configure(server.record())
        assert (await editor.refusal(HOVER, editor.about(name, "fine"))).reason == "not-authorized"


async def test_a_workspace_that_becomes_a_link_out_of_the_accounts_roots_is_refused(project):
    scripted(project)
    project.write({"inner/a.my": "fine\n", "../other/a.my": "fine\n"})
    token = project.kernel.accounts.add("guest", "user", [str(project.root)], [])
    async with editing(project, token=token, workspace=str(project.root / "inner")) as editor:
        hover = editor.about("inner/a.my", "fine")
        assert await editor.ask(HOVER, hover)
        (project.root / "inner").rename(project.root / "moved")
        (project.root / "inner").symlink_to(project.root.parent / "other")
        refused = await editor.refusal(HOVER, hover)
        assert refused.reason == "not-authorized" and "The workspace" in str(refused)


async def test_an_open_file_that_becomes_a_link_out_of_the_roots_is_not_checked(project):
    scripted(project)
    project.write({"a.my": "fine\n", "../secret.my": "fine\n"})
    async with editing(project) as editor:
        editor.open("a.my")
        assert await editor.diagnostics("a.my") == []
        project.write({"a.my": None})
        (project.root / "a.my").symlink_to(project.root.parent / "secret.my")
        refused = await editor.refusal("textDocument/diagnostic", editor.about("a.my"))
        assert refused.reason == "not-authorized"
        await editor.diagnostics("a.my", lambda found: codes(found) == ["not-authorized"])


async def test_nothing_from_a_loading_server_is_believed_only_while_typing(project):
    loading = notice("experimental/serverStatus", quiescent=False)
    server = scripted(project, capabilities={"completionProvider": {}})
    project.write({"a.my": "fine\n"})
    async with editing(project) as editor:
        assert await editor.at(HOVER, "a.my", "fine")
        server.set(replies={HOVER: None, COMPLETE: None}, before={HOVER: loading})
        asking = editor.at(HOVER, "a.my", "fine")
        await until(lambda: len(server.received(HOVER)) == 2)
        assert await editor.at(COMPLETE, "a.my", "fine") is None and not asking.done()
        loaded = notice("experimental/serverStatus", quiescent=True)
        server.set(replies={HOVER: {"contents": "now"}, COMPLETE: None}, before={COMPLETE: loaded})
        await editor.at(COMPLETE, "a.my", "fine")
        assert (await asking)["contents"].startswith("now")


def test_semantic_tokens_keep_their_places_when_one_is_dropped():
    legend = {"tokenTypes": ["own", "class"], "tokenModifiers": ["own", "static"]}
    kind, static = LEGEND["tokenTypes"].index("class"), LEGEND["tokenModifiers"].index("static")
    theirs = [1, 4, 2, 0, 0] + [0, 3, 5, 1, 3] + [0, 9, 1, 0, 0] + [2, 1, 5, 1, 0]  # noqa: RUF005
    assert renumber(theirs, legend) == [1, 7, 5, kind, 1 << static, 2, 1, 5, kind, 0]
