"""What a server is sent: as little as will do, and nothing that LSP forbids."""

import asyncio

import pytest
from lsprotocol import converters, types

from lspgate_servers.protocol.connection import Connection
from support.languages import for_dialects, status
from support.places import enter
from support.scripted import PULL, PUSH, check, frame, lines, scripted


def names(server, method):
    sent = server.received(f"textDocument/{method}")
    return [message["params"]["textDocument"]["uri"].rpartition("/")[2] for message in sent]


@pytest.mark.limit("max_documents")
async def test_the_document_used_longest_ago_is_closed(project):
    server = scripted(project, limits={"max_documents": 2})
    project.write({f"{name}.my": "fine\n" for name in "abc"})
    await check(project, "a.my")
    await check(project, "b.my")
    await project.call("LspHover", file_path="a.my", line=1, character=1)
    await check(project, "c.my")
    await server.until("textDocument/didClose")
    assert names(server, "didClose") == ["b.my"] and project.servers()[0]["documents"] == 2


async def test_a_document_with_a_check_in_flight_is_not_closed(project):
    server = scripted(project, limits={"max_documents": 1}, mode="push")
    project.write({f"{name}.my": "BAD\n" for name in "abcd"})
    await check(project, "d.my")
    server.set(hold=[PUSH])
    asking = asyncio.create_task(project.call("check", paths=["a.my", "b.my", "c.my"]))
    await server.until("textDocument/didOpen", 4)
    assert not names(server, "didClose")
    server.set(hold=[])
    assert lines(await asking) == [1, 1, 1]


@pytest.mark.parametrize("mode", ["pull", "push"])
async def test_no_version_is_used_twice(project, mode):
    server = scripted(project, limits={"max_documents": 1}, mode=mode)
    for round in range(4):
        for name in ("a.my", "a.my", "b.my"):
            project.write({name: "\n" * (round % 2) + "BAD\n"})
            assert lines(await check(project, name)) == [round % 2 + 1]
    sent = server.received("textDocument/didOpen", "textDocument/didChange")
    versions = [message["params"]["textDocument"]["version"] for message in sent]
    assert "a.my" in names(server, "didClose") and versions == sorted(set(versions))


@pytest.mark.parametrize("mode", ["pull", "push"])
async def test_asking_again_with_nothing_changed_sends_nothing(project, mode):
    server = scripted(project, mode=mode)
    project.write({"a.my": "use b.my\n", "b.my": "PRIVATE\n"})

    async def ask(conversation):
        caller = project.caller(conversation=conversation)
        hover = await project.call("LspHover", caller, file_path="a.my", line=1, character=1)
        return hover.text, lines(await check(project, conversation=conversation))

    assert await ask("first") == ("use b.my", [1])
    sent = server.received()
    assert await ask("first") == await ask("second") == ("use b.my", [1])
    assert server.received() == sent
    project.write({"b.my": "public\n"})
    assert await ask("first") == ("use b.my", [])


@for_dialects()
async def test_a_real_server_is_not_asked_again_either(project, dialect, monkeypatch):
    dialect.prepare(project)
    name, asked, ask = "main" + dialect.suffix, [], Connection.ask
    monkeypatch.setattr(Connection, "ask", lambda *args: asked.append(args[1]) or ask(*args))
    for _ in range(3):  # An answer that came while it was still indexing is not kept.
        for text in (dialect.good, dialect.bad):
            project.write({name: text})
            await status(project, name)
    assert asked
    for _ in range(5):  # A server may withdraw its answers at any time.
        asked.clear()
        assert [await status(project, name) for _ in range(5)] == ["problems"] * 5
        if not asked:
            break
    assert not asked


async def test_a_server_may_withdraw_its_verdicts(project):
    refresh = frame('{"id": "r", "method": "workspace/diagnostic/refresh"}')
    server = scripted(project, before={"textDocument/hover": refresh})
    project.write({"a.my": "fine\n"})
    await check(project)
    await project.call("LspHover", file_path="a.my", line=1, character=1)
    await check(project)
    assert len(server.received(PULL)) == 2


async def test_all_that_is_sent_fits_the_protocols_types(project):
    offers = ["definition", "typeDefinition", "implementation", "references", "callHierarchy"]
    offers += ["documentSymbol", "workspaceSymbol"]
    span = {end: {"line": 0, "character": 0} for end in ("start", "end")}
    uri = (project.root / "a é.my").as_uri()
    item = {"name": "word", "kind": 12, "uri": uri, "range": span, "selectionRange": span}
    server = scripted(
        project,
        {"settings": {"my": {}}, "initialization_options": {"a": 1}},
        {"max_documents": 1},
        capabilities={f"{offer}Provider": True for offer in offers},
        replies={"textDocument/prepareCallHierarchy": [item]},
    )
    at = {"file_path": "a é.my", "line": 1, "character": 1}
    for text in ("word\n", "word BAD\n"):
        project.write({"a é.my": text, "b.my": text})
        await check(project, "b.my")
        await check(project, "b.my")
        project.write({"b.my": "edited\n"})
        await check(project, "b.my")
    for kind in ("definition", "type", "implementation"):
        await project.call("LspGoToDefinition", kind=kind, **at)
    for kind in ("references", "callers", "callees"):
        await project.call("LspFindReferences", kind=kind, **at)
    await project.call("LspDocumentSymbol", file_path="b.my")
    await project.call("LspWorkspaceSymbol", query="word")
    server.set(hold=["textDocument/hover"])
    await project.call("LspHover", project.caller(timeout=0.2), **at)
    await project.close()

    converter, sent = converters.get_converter(), server.received()[1:]
    for message in sent:
        del message["pid"]
        typed = converter.structure(message, types.METHOD_TO_TYPES[message["method"]][0])
        # The way back drops any key that the protocol does not know.
        assert converter.unstructure(typed) == message
    assert len({message["method"] for message in sent}) == 21


async def test_a_file_that_came_and_went_during_a_check_is_announced(project, monkeypatch):
    scripted(project)
    project.write({"b.my": "fine\n"})
    await check(project, "b.my")
    ask = Connection.ask

    async def ask_while_it_exists(*arguments):
        project.write({"lib.my": "public\n"})
        await (await enter(project)).journal(str(project.root))
        return await ask(*arguments)

    with monkeypatch.context() as patch:
        patch.setattr(Connection, "ask", ask_while_it_exists)
        project.write({"b.my": "use lib.my\n"})
        assert lines(await check(project, "b.my")) == []
    project.write({"lib.my": None})
    assert lines(await check(project, "b.my")) == [1]


async def test_a_file_that_went_and_came_is_announced_as_created(project):
    server = scripted(project)
    project.write({"a.my": "fine\n", "lib.my": "public\n"})
    await check(project)
    project.write({"lib.my": None})
    await (await enter(project)).journal(str(project.root))
    project.write({"lib.my": "public\n"})
    await check(project)
    [told] = server.received("workspace/didChangeWatchedFiles")
    assert [change["type"] for change in told["params"]["changes"]] == [1]
