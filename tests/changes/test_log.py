"""The stored log: its bounds, its faults, and two daemons that share it."""

import asyncio
import os
import sqlite3
from contextlib import closing

import pytest

from lspgate.api import Failure
from lspgate_changes.blame.reports import Reports
from lspgate_changes.history import log
from lspgate_changes.workspace import Workspace
from support.agents import Player
from support.editing import Editor, places
from support.languages import TY
from support.project import PATIENCE, until


def database(project):
    [file] = project.state.glob("state/changes/*/log.sqlite3")
    return file


def query(project, statement):
    with closing(sqlite3.connect(database(project))) as connection:
        return connection.execute(statement).fetchone()


@pytest.mark.limit("max_history_bytes")
async def test_stored_content_stays_within_its_limit_and_code_goes_last(project):
    project.configure("", max_history_bytes=100_000)
    project.write({"a.py": TY.bad} | {f"{n}.csv": f"{n}," * 10_000 for n in range(10)})
    editor = Editor(project)
    for n in range(20):
        await editor.write({"big.py": f"# {n}{'x' * 10_000}\n"})
        assert query(project, "SELECT total(size) FROM blobs")[0] <= 100_000
    await project.close()
    result = await editor.write({"a.py": TY.bad + "other: str = 1\n"})
    assert places(result) == [("a.py", 2)] and "may be older" not in result.text


async def test_an_error_outlasts_its_part_of_the_log(project, monkeypatch):
    project.write({"a.py": TY.bad})
    agent = Player(project)
    await agent.write({"a.py": TY.bad + "other: str = 1\n"})
    await project.close()
    with monkeypatch.context() as later:
        later.setattr(log, "_KEPT_SECONDS", -1)
        await project.call("gate.check")
    assert query(project, "SELECT count(*) FROM records WHERE kind IN ('entry', 'author')") == (0,)
    heard = await agent.stop()
    assert heard.denied and "a.py:2:" in heard.text and "a.py:1:" not in heard.text


async def test_an_unchecked_change_that_is_pruned_makes_the_stop_unknown(project, monkeypatch):
    agent = Player(project)
    await agent.send("before", **agent.shell_use("./edit"))
    project.write({"a.py": TY.bad})
    await project.close()
    with monkeypatch.context() as later:
        later.setattr(log, "_KEPT_SECONDS", -1)
        await project.call("gate.check")
    assert "too old to be checked" in (await agent.stop()).notice


@pytest.mark.parametrize("has_stopped", [False, True])
async def test_an_idle_conversation_gives_way_to_others(project, monkeypatch, has_stopped):
    monkeypatch.setattr(log, "_MAX_IDLE_ENTRIES", 2)
    monkeypatch.setattr("lspgate_changes.workspace._PRUNE_ENTRIES", 0)
    idle, busy = Player(project), Player(project, id="busy")
    await idle.write({"a.py": TY.bad})
    assert not has_stopped or (await idle.stop()).denied
    for n in range(4):
        await busy.write({"b.py": f"b = {n}\n"})
    assert query(project, "SELECT count(*) FROM records WHERE kind = 'entry'") == (4,)
    heard = await idle.stop()
    assert "a.py:1:" in heard.text + heard.notice
    assert ("too old to be checked" in heard.text + heard.notice) != has_stopped
    assert not await busy.stop()


async def test_an_edit_is_told_when_it_takes_the_position_of_one_that_was_lost(
    project, monkeypatch
):
    async def no_room(*_):
        raise Failure("bad-state", "The disk is full.")

    project.write({"a.py": "x = 1\n"})
    await project.call("edit.before", paths=["a.py"])
    await project.call("edit.after", paths=["a.py"])
    project.write({"a.py": "x = 2\n"})
    with monkeypatch.context() as full:
        full.setattr(Workspace, "_prune", no_room)
        assert (await project.call("edit.after", paths=["a.py"])).reason == "bad-state"
        await project.call("edit.report")
    project.write({"a.py": TY.bad})
    told = await project.call("edit.after", paths=["a.py"], deadline=PATIENCE)
    assert places(told) == [("a.py", 1)]


async def test_a_check_that_is_cut_off_is_not_taken_for_a_clean_one(project, monkeypatch):
    async def cut_off(*_):
        raise asyncio.CancelledError

    await project.call("edit.before", paths=["a.py"])
    project.write({"a.py": TY.bad})
    with monkeypatch.context() as once:
        once.setattr(Reports, "present", cut_off)
        told = await project.call("edit.after", paths=["a.py"], deadline=PATIENCE)
    assert told.status == "unknown" and "cut off" in told.text
    assert places(await project.call("edit.report", wait=PATIENCE)) == [("a.py", 1)]


async def test_a_stop_after_a_week_keeps_its_errors(project):
    agent = Player(project)
    await agent.write({"a.py": TY.bad})
    await project.close()
    with closing(sqlite3.connect(database(project))) as connection, connection:
        connection.execute(
            "UPDATE records SET body = json_set(body, '$.used', 0) WHERE kind = 'author'"
        )
    assert (await agent.stop()).denied


async def test_a_log_that_nobody_uses_is_deleted(project):
    await Editor(project).write({"a.py": TY.good})
    await project.close()
    folder = database(project).parent
    os.utime(folder, (0, 0))
    await project.call("edit.workspaces")
    await until(lambda: not folder.exists())


async def test_a_damaged_or_later_log_is_named_and_nothing_is_clear(project):
    project.commit()
    agent = Player(project)
    await agent.write({"a.py": TY.good})
    await project.close()
    query(project, "PRAGMA user_version = 2")
    assert "format version 2" in (await agent.stop()).notice
    database(project).write_bytes(b"no database" * 100)
    assert "log.sqlite3 is damaged" in (await agent.write({"a.py": TY.bad})).text
    assert (await project.call("gate.check")).data["gate"] == "UNKNOWN"


async def test_two_daemons_share_one_log(project):
    project.write({"lib.py": TY.library, "app.py": TY.caller})
    inner, outer = Player(project), Player(project, id="two", cli=True)
    assert not await inner.write({"a.py": TY.good})
    assert "app.py:3:" in (await outer.write({"lib.py": TY.changed_library})).text
    assert not await inner.write({"b.py": TY.good})
    assert not await inner.stop()
    assert (await Player(project, id="two").stop()).denied
