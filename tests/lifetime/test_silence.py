"""A server's error, delay or silence is never taken for a clean file."""

import asyncio
import json

import pytest

from support.scripted import PULL, PUSH, Scripted, check, frame, lines, notice, scripted


@pytest.mark.parametrize("mode", ["pull", "push", "late", "unversioned"])
async def test_each_way_to_report_gives_the_error_once(project, mode):
    scripted(project, mode=mode)
    for line in (1, 2, 3):
        project.write({"a.my": "\n" * (line - 1) + "BAD\n"})
        assert lines(await check(project)) == [line]


async def test_an_error_reply_is_unknown_and_names_the_server(project):
    server = scripted(project, reject={PULL: -32603})
    project.write({"a.my": "fine\n"})
    result = await check(project)
    assert (result.status, result.reason) == ("unknown", "server-error")
    assert "script answered" in result.text and "scripted refusal" in result.text
    server.set(reject={})
    assert (await check(project)).status == "clean"


async def test_a_request_that_was_overtaken_is_repeated(project):
    server = scripted(project, reject={PULL: -32801})
    project.write({"a.my": "BAD\n"})
    asking = asyncio.create_task(check(project))
    await server.until(PULL, 2)
    server.set(reject={})
    assert lines(await asking) == [1]


@pytest.mark.parametrize("mode", ["push", "unversioned"])
@pytest.mark.parametrize("first", ["BAD\n", "fine\n"])
async def test_one_push_and_then_silence(project, mode, first):
    server = scripted(project, {"barrier": "push" if mode == "push" else "next-push"}, mode=mode)
    project.write({"a.my": first})
    assert not (await check(project)).failed
    server.set(hold=[PUSH])
    project.write({"a.my": "edited\n"})
    for _ in range(3):
        result = await check(project, timeout=0.1)
        assert (result.reason, result.diagnostics) == ("no-response", [])


@pytest.mark.parametrize("mode", ["push", "unversioned", "pull"])
async def test_late_answers_to_older_text_are_not_the_verdict(project, mode):
    server = scripted(project, mode=mode)
    project.write({"a.my": "BAD\n"})
    assert lines(await check(project)) == [1]
    server.set(hold=[PUSH, PULL])
    project.write({"a.my": "\nBAD\n"})
    first = asyncio.create_task(check(project))
    await server.until("textDocument/didChange" if mode != "push" else "textDocument/didClose")
    project.write({"a.my": "\n\nBAD\n"})
    second = asyncio.create_task(check(project))
    server.set(hold=[])
    assert (lines(await first), lines(await second)) == ([3], [3])


@pytest.mark.parametrize("mode", ["push", "unversioned", "pull"])
async def test_slower_than_the_wait_once(project, mode):
    server = scripted(project, mode=mode)
    project.write({"a.my": "BAD\n"})
    assert lines(await check(project)) == [1]
    server.set(hold=[PUSH, PULL])
    project.write({"a.my": "\nBAD\n"})
    assert (await check(project, timeout=0.2)).reason == "no-response"
    project.write({"a.my": "\n\nBAD\n"})
    server.set(hold=[])
    assert lines(await check(project)) == [3]
    assert len(server.launches) == 1


@pytest.mark.parametrize(
    ("tool", "method"),
    [("LspHover", "textDocument/hover"), ("LspGoToDefinition", "textDocument/definition")],
)
async def test_nothing_from_a_server_that_is_still_loading(project, tool, method):
    server = scripted(project, capabilities={"definitionProvider": True})
    project.write({"a.my": "word\n"})
    assert lines(await check(project)) == []
    at = {"file_path": "a.my", "line": 1, "character": 1}
    for quiescent, reason in ((False, "incomplete"), (True, None)):
        status = notice("experimental/serverStatus", quiescent=quiescent)
        server.set(replies={method: None}, before={method: status})
        assert (await project.call(tool, project.caller(timeout=3), **at)).reason == reason


async def test_a_push_for_older_text_that_comes_last(project):
    server = scripted(project, mode="push")
    project.write({"a.my": "fine\n"})
    assert lines(await check(project)) == []
    uri, span = (project.root / "a.my").as_uri(), {"line": 0, "character": 0}
    found = [{"range": {"start": span, "end": span}, "message": "new"}]
    frames = notice(PUSH, uri=uri, version=2, diagnostics=found)
    frames += notice(PUSH, uri=uri, version=1, diagnostics=[])
    server.set(raw={"textDocument/didOpen": frames, "textDocument/didChange": frames})
    project.write({"a.my": "edited\n"})
    assert lines(await check(project, timeout=10)) == [1]


async def test_an_empty_push_without_a_barrier_is_unconfirmed(project):
    scripted(project, mode="unversioned")
    project.write({"a.my": "fine\n"})
    result = await check(project)
    assert (result.status, result.reason) == ("unknown", "unconfirmed")


@pytest.mark.parametrize(
    "reply",
    [
        '"result": null',
        '"result": {"kind": "unchanged", "resultId": "1"}',
        '"result": {"kind": "full", "items": [{"message": "no range"}]}',
        '"result": {"kind": "full", "items": [7]}',
        '"error": {}',
        '"error": "words"',
        '"neither": 1',
    ],
)
async def test_a_malformed_reply_is_unknown(project, reply):
    scripted(project, raw={PULL: frame(f'{{"id": 2, {reply}}}')})
    project.write({"a.my": "fine\n"})
    result = await check(project)
    assert (result.status, result.reason) == ("unknown", "server-error"), result.text


async def test_an_empty_error_is_not_an_empty_answer(project):
    scripted(project, raw={"textDocument/hover": frame('{"id": 2, "error": {}}')})
    project.write({"a.my": "fine\n"})
    result = await project.call("LspHover", file_path="a.my", line=1, character=1)
    assert result.reason == "server-error"


async def test_one_silent_server_of_two_leaves_the_verdict_incomplete(project):
    quiet, loud = Scripted(project, "quiet", reject={PULL: -32603}), Scripted(project, "loud")
    project.configure(quiet.record() + loud.record(tier="diagnostics-only"))
    project.write({"a.my": "BAD\n", "b.my": "fine\n"})
    result = await check(project)
    assert (result.reason, len(result.diagnostics)) == ("incomplete", 1)
    assert (await check(project, "b.my")).status == "unknown"


async def test_each_identifier_is_pulled_and_a_save_is_announced(project):
    offers = [{"id": n, "method": PULL, "registerOptions": {"identifier": n}} for n in "ab"]
    request = {
        "id": "r",
        "method": "client/registerCapability",
        "params": {"registrations": offers},
    }
    server = scripted(
        project,
        record={"barrier": "pull"},
        before={"initialized": frame(json.dumps({"jsonrpc": "2.0", **request}))},
        capabilities={
            "diagnosticProvider": None,
            "textDocumentSync": {"change": 1, "save": {"includeText": True}},
        },
    )
    for line in (1, 2):
        project.write({"a.my": "\n" * (line - 1) + "BAD\n"})
        assert lines(await check(project)) == [line]
    assert [pull["params"]["identifier"] for pull in server.received(PULL)[-2:]] == ["a", "b"]
    await project.call("LspDiagnostics", file_path="a.my", content="unsaved\n")
    assert {save["params"]["text"] for save in server.received("textDocument/didSave")} == {
        "\nBAD\n"
    }
