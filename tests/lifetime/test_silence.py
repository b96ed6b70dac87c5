"""A server's error, delay or silence is never taken for a clean file."""

import asyncio

import pytest

from support.scripted import PULL, PUSH, scripted


def check(project, name="a.my", **caller):
    return project.call("LspDiagnostics", project.caller(**caller), file_path=name)


def lines(result):
    assert not result.failed, result.text
    return [found.line for found in result.diagnostics]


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
