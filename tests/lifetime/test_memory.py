"""The memory budget, with real servers, and what the daemon itself holds."""

import asyncio
import gc
import subprocess
import sys
from collections import Counter
from types import SimpleNamespace

import pytest

from lspgate.api import Call, Conversation, Diagnostic, Failure, Journal
from lspgate.remote.link import Link
from lspgate.system import memory
from lspgate_changes.impact.interfaces import Difference
from lspgate_changes.workspace import Workspace
from lspgate_lsp.declarations.model import Declarations
from lspgate_servers.sessions.budget import Budget
from lspgate_servers.sessions.outside import Outside
from support.editing import places
from support.places import enter, placed
from support.project import PATIENCE, until
from support.scripted import is_alive
from support.sshd import Network


@pytest.mark.limit("max_memory_bytes")
async def test_ten_worktrees_with_an_agent_each_stay_within_the_budget(project):
    project.write({"a.py": "x = 1\n"})
    project.commit()
    await project.call("check", paths=["a.py"])
    [first] = project.servers()
    [one] = memory.held_by([first["pid"]]).values()
    await until(lambda: (project.servers()[0]["memory_bytes"] or 0) > 0.98 * one)
    budget = int(3.5 * one)
    project.configure("", max_memory_bytes=budget, max_servers=20)
    pids, peak = {first["pid"]}, 0

    async def measure():
        """Also the servers that are ending, which the pool no longer lists."""
        nonlocal peak
        while True:
            pids.update(filter(None, (each["pid"] for each in project.servers())))
            peak = max(peak, sum(memory.held_by([*filter(is_alive, pids)]).values()))
            await asyncio.sleep(0.05)

    async def work(number):
        tree = project.root.with_name(f"tree{number}")
        caller = project.caller(conversation=f"c{number}", directory=str(tree), workspace=str(tree))
        await project.call("edit.before", caller, paths=["a.py"])
        (tree / "a.py").write_text("\n" * number + "x: str = 1\n")
        told = await project.call("edit.after", caller, paths=["a.py"], deadline=PATIENCE)
        assert places(told) == [("a.py", number + 1)] and "may be older" not in told.text
        stop = await project.call("edit.report", caller, wait=PATIENCE)
        assert [each["line"] for each in stop.data["own"]] == [number + 1]

    for number in range(10):
        project.git("worktree", "add", "--quiet", project.root.with_name(f"tree{number}"))
    measuring = asyncio.create_task(measure())
    await asyncio.gather(*map(work, range(10)))
    assert measuring.cancel()
    assert len(pids) > 10 and one / 2 < peak <= budget
    assert all(each["purpose"].startswith("for c") for each in project.servers())


def test_replicas_give_way_first_and_busy_servers_never():
    class Entry(SimpleNamespace):
        __hash__, __eq__ = object.__hash__, object.__eq__

    def entry(used, callers=0, is_replica=False):
        sizes = {"memory": 10, "is_grown": True, "is_local": True}
        return Entry(used=used, callers=callers, is_replica=is_replica, **sizes)

    entries = busy, old, new, replica = entry(0, 1), entry(1), entry(2), entry(3, is_replica=True)
    budget = Budget()
    budget.limit = 25
    assert budget.excess(entries) == [replica, old]
    assert budget.excess(entries, starting=20) == [replica, old, new]
    assert not budget.fits([busy], 20) and budget.fits([], 100)
    budget.limit = 5
    assert budget.excess([old, new]) == [old], "the last one stays"


@pytest.mark.parametrize("kind", ["host", "sandbox", "computer"])
async def test_conversations_that_have_ended_leave_nothing_behind(project, kind):
    async def converse(numbers):
        for number in numbers:
            caller = project.caller(conversation=f"c{number}")
            await project.call("edit.before", caller, paths=["a.py"])
            project.write({"a.py": "".join(f"x{n}: str = 1\n" for n in range(number + 1))})
            told = await project.call("edit.after", caller, paths=["a.py"], deadline=PATIENCE)
            assert places(told) == [("a.py", number + 1)]
            assert (
                await project.call("LspDocumentSymbol", caller, file_path="a.py")
            ).status == "ok"
            await project.call("edit.report", caller, wait=PATIENCE)
            await project.kernel.end_conversation("owner", f"c{number}")

    def held():
        gc.collect()
        kinds = Call, Conversation, Outside, Declarations
        return Counter(type(each) for each in gc.get_objects() if type(each) in kinds)

    project.write({"a.py": "x = 1\n"})
    project.commit()
    async with placed(project, kind):
        await converse(range(2))
        first = held()
        await converse(range(2, 6))
        await until(lambda: held() <= first)


async def test_past_versions_of_a_file_are_not_remembered(project, monkeypatch):
    async def edit(numbers):
        for number in numbers:
            await project.call("edit.before", paths=["a.py"])
            project.write({"a.py": f"old: str = 1\nx{number} = 1\n"})
            told = await project.call("edit.after", paths=["a.py"], deadline=PATIENCE)
            assert (told.status, told.text) == ("ok", "")

    def held():
        gc.collect()
        return Counter(type(o) for o in gc.get_objects() if type(o) in (Diagnostic, Difference))

    monkeypatch.setattr("lspgate_changes.workspace._PRUNE_ENTRIES", 0)
    monkeypatch.setattr("lspgate_changes.baselines.cache._SNAPSHOTS", 4)
    monkeypatch.setattr("lspgate_changes.impact.graph._IMPACTS", 4)
    project.write({"a.py": "old: str = 1\n", "b.py": "import a\n"})
    project.commit()
    await edit(range(10))
    first = held()
    await edit(range(10, 40))
    # A leak keeps one or more for each edit. A few come and go with the work in the background.
    assert first[Difference] and (held() - first).total() < 15


async def test_a_full_disk_does_not_multiply_the_log(project, monkeypatch):
    """Each failure has it loaded anew, and the collector may be late for the old ones."""

    async def no_room(*_):
        raise Failure("bad-state", "The disk is full.")

    def load(workspace, stored):
        usual(workspace, stored)
        logs.append(workspace.log.entries[:20])

    for number in range(21):
        project.write({"notes.txt": str(number)})
        await project.call("edit.before", paths=["a.py"])
    logs, usual = [], Workspace._load
    monkeypatch.setattr(Workspace, "_load", load)
    monkeypatch.setattr(Workspace, "_prune", no_room)
    for _ in range(5):
        assert (await project.call("edit.before", paths=["a.py"])).reason == "bad-state"
    assert len(logs) >= 4 and len({id(entry) for log in logs for entry in log}) == 20


async def test_connections_that_were_cut_leave_nothing_behind(project):
    async def work_and_cut(numbers):
        for number in numbers:
            await project.call("edit.before", paths=["a.py"])
            project.write({"a.py": "".join(f"x{n}: str = 1\n" for n in range(number + 1))})
            told = await project.call("edit.after", paths=["a.py"], deadline=PATIENCE)
            assert places(told) == [("a.py", number + 1)]
            lost = (await enter(project))._link.watchdog.lost
            network.cut()
            await asyncio.wait([lost])

    def held():
        gc.collect()
        return Counter(type(each) for each in gc.get_objects() if type(each) in (Journal, Link))

    project.write({"a.py": "x = 1\n"})
    project.commit()
    async with placed(project, "computer") as machine:
        network = Network(machine.port)
        await machine.pair(project, port=network.port)
        await work_and_cut(range(2))
        first = held()
        await work_and_cut(range(2, 6))
        await until(lambda: held() <= first)
        network.stop()


def test_freed_memory_goes_back_to_the_system():
    program = """
import psutil
from lspgate.system import memory
kept = [bytes([1]) * 2**14 for _ in range(2000)][::50]
before = psutil.Process().memory_info().rss
memory.give_back()
assert before - psutil.Process().memory_info().rss > 2**24
"""
    subprocess.run([sys.executable, "-c", program], check=True)
