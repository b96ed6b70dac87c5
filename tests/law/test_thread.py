"""One thread owns each database, and the event loop never waits for it."""

import asyncio
import sys
import threading
from contextlib import asynccontextmanager

from lspgate.core.folders import find_folders
from lspgate.core.kernel import Kernel
from lspgate_law import registry
from lspgate_law.chain import ledger
from support.agents import Player
from support.law import andon_byte, database, evidence, gate, govern
from support.project import PATIENCE, until


def refuse(project, axis="Legal"):
    return project.call("admission.refuse", uri="a.py", axis=axis, reason="marker")


LOCKER = """
import sqlite3, sys
database = sqlite3.connect(sys.argv[1])
database.execute("BEGIN IMMEDIATE")
print("locked", flush=True)
sys.stdin.read()
"""


@asynccontextmanager
async def waiting_for_a_lock(project, monkeypatch):
    """Yields a call that has begun to write, while another process holds the database's lock."""
    monkeypatch.setattr(ledger, "LOCK_SECONDS", PATIENCE)
    pipes = {"stdin": asyncio.subprocess.PIPE, "stdout": asyncio.subprocess.PIPE}
    locker = await asyncio.create_subprocess_exec(
        sys.executable, "-c", LOCKER, database(project), **pipes
    )
    begun, loop, usual = asyncio.Event(), asyncio.get_running_loop(), ledger.Ledger.transaction

    def transaction(self, write=False):
        if write:
            loop.call_soon_threadsafe(begun.set)
        return usual(self, write)

    try:
        await locker.stdout.readline()
        monkeypatch.setattr(ledger.Ledger, "transaction", transaction)
        writer = asyncio.create_task(refuse(project))
        await begun.wait()
        yield writer
    finally:
        await locker.communicate(b"")


async def test_a_database_that_another_process_has_locked_stalls_only_writes(project, monkeypatch):
    govern(project)
    elsewhere = project.caller(workspace=str(project.home), directory=str(project.home))
    await project.call("LspDiagnostics", file_path="b.py")
    await gate(project)
    async with waiting_for_a_lock(project, monkeypatch) as writer:
        assert (await project.call("LspHover", file_path="b.py", symbol="count")).status == "ok"
        assert (await project.call("LspDiagnostics", file_path="b.py")).status == "clean"
        assert not await Player(project).shell("true")
        assert (await gate(project)).exit_code == 0
        assert not (await project.call("state.show", elsewhere)).failed
        assert not writer.done()
    assert not (await writer).failed
    assert (await gate(project)).exit_code == 3


async def test_a_write_whose_caller_gave_up_is_made_whole(project, monkeypatch):
    govern(project)
    await gate(project)
    async with waiting_for_a_lock(project, monkeypatch) as writer:
        writer.cancel()
        await asyncio.wait([writer])
    assert len(await evidence(project, "refusal")) == 1
    assert await andon_byte(project) == "1"
    assert (await project.call("admission.lift")).status == "ok"
    assert (await project.call("receipt.validate")).exit_code == 0


async def test_calls_at_once_record_each_thing_once(project):
    def thrice(name, **params):
        return asyncio.gather(*(project.call(name, **params) for _ in range(3)))

    govern(project)
    await thrice("state.show")
    await thrice("LspDiagnostics", file_path="a.py")
    await thrice("gate.check")
    events = [one["event"] for one in await evidence(project)]
    assert events == ["init", "law-change", "flush", "survey"]
    moves = await thrice("state.transition", from_state="initialized", to_state="exited")
    assert sorted(move.exit_code for move in moves) == [0, 3, 3]


async def test_an_idle_law_keeps_no_thread(project, monkeypatch):
    before = set(threading.enumerate())
    await project.call("state.show")
    [thread] = [one for one in set(threading.enumerate()) - before if one.name.startswith("law")]
    monkeypatch.setattr(registry, "_CLOSE_SECONDS", 0)
    await asyncio.to_thread(thread.join, PATIENCE)
    assert not thread.is_alive() and database(project).with_name("sealed").exists()
    assert not (await project.call("mesh.run", action="checkpoint")).failed


async def test_a_write_that_leaves_the_file_times_alone_is_noticed(project, monkeypatch):
    monkeypatch.setattr(ledger.Ledger, "file_stamp", lambda _: [])
    project.write({"a.py": ""})
    await project.call("state.show")
    second = Kernel(find_folders(str(project.state)))
    refusal = {"uri": "a.py", "axis": "Legal", "reason": "x"}
    await second.call(project.caller(), "admission.refuse", refusal)
    await second.close()
    law = registry.law_of(await project.kernel.enter(project.caller()))
    monkeypatch.setattr(registry, "_CLOSE_SECONDS", PATIENCE)
    await until(lambda: law.view.seq or not law.view.is_current())
    assert (await project.call("state.show")).data["refusals"]
