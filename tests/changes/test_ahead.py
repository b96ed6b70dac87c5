"""Work in the background on a server, and the questions that come meanwhile."""

import asyncio

import pytest

from changes.scenes import assert_caught, commit
from support.agents import Player
from support.project import until
from support.scripted import PULL, scripted

HOVER = "textDocument/hover"
FILES = {f"m{number:02}.my": "BAD\n" for number in range(20)}


@pytest.fixture
def server(project):
    commit(project, {"lib.py": None, "app.py": None, **FILES})
    return scripted(project, {"single_threaded": True, "slow_at_first": True})


def checked(server):
    return [m["params"]["textDocument"]["uri"].rpartition("/")[2] for m in server.received(PULL)]


async def at_rest(project):
    await until(lambda: not any(each.tasks for each in project.kernel.conversations.all()))


async def test_a_question_goes_between_two_files_of_a_check(project, server):
    server.set(hold=[PULL])
    checking = asyncio.create_task(project.call("check", paths=["."]))
    await server.until(PULL)
    at = {"file_path": "m19.my", "line": 1, "character": 1}
    asking = asyncio.create_task(project.call("LspHover", project.caller(conversation="b"), **at))
    await until(lambda: project.servers()[0]["slots"] == 2)
    server.set(hold=[])
    assert "BAD" in (await asking).text
    assert sorted(found.file for found in (await checking).diagnostics) == [*FILES]
    assert [m["method"] for m in server.received(PULL, HOVER)] == [PULL, HOVER, *[PULL] * 19]


async def test_any_server_goes_file_by_file_once_a_question_has_waited(project, monkeypatch):
    async def ask(conversation, character):
        at = {"file_path": "m19.my", "line": 1, "character": character}
        caller, slots = project.caller(conversation=conversation), project.servers()[0]["slots"]
        asking = asyncio.create_task(project.call("LspHover", caller, **at))
        await until(lambda: project.servers()[0]["slots"] > slots)
        return asking

    monkeypatch.setattr("lspgate_servers.sessions.entry._IN_DEMAND_SECONDS", float("inf"))
    project.write(FILES)
    server = scripted(project, {"barrier": "pull"})
    server.set(hold=[PULL])
    checking = asyncio.create_task(project.call("check", paths=["."]))
    await server.until(PULL)
    first = await ask("b", 1)
    server.set(hold=[HOVER])
    await server.until(HOVER)
    server.set(hold=[PULL])
    await until(lambda: len(checked(server)) > 16)
    second = await ask("c", 2)
    server.set(hold=[])
    assert all("BAD" in each.text for each in await asyncio.gather(first, second, checking))
    methods = [message["method"] for message in server.received(PULL, HOVER)]
    assert methods == [*[PULL] * 16, HOVER, PULL, HOVER, *[PULL] * 3]


async def test_the_first_edit_finds_its_baseline(project, server):
    agent = Player(project)
    await agent.start()
    await at_rest(project)
    assert set(checked(server)) == set(FILES)
    rehearsed = len(server.received("textDocument/didChange"))
    assert rehearsed and (await project.call("gate.check")).data["gate"] == "CLEAR"
    await assert_caught(agent, {"m15.my": "BAD\nnew BAD\n"}, "m15.my:2")
    changes = server.received("textDocument/didChange")[rehearsed:]
    assert [m["params"]["contentChanges"] for m in changes] == [[{"text": "BAD\nnew BAD\n"}]]


async def test_a_change_ends_the_checking_ahead(project, server):
    server.set(hold=[PULL])
    await project.call("edit.start")
    await server.until(PULL)
    project.write({"m19.my": "fine\n"})
    server.set(hold=[])
    await at_rest(project)
    assert len(checked(server)) == 4


async def test_another_project_is_left_alone(project, server):
    project.write({"other/my.toml": "", "other/a.my": ""})
    await Player(project).start()
    await at_rest(project)
    assert set(checked(server)) == set(FILES) and len(server.launches) == 1
