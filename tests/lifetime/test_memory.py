"""The memory budget, with real servers."""

import asyncio
from types import SimpleNamespace

import psutil

from lspgate_servers.sessions.budget import Budget
from support.project import until


async def test_worktrees_take_turns_within_the_budget_and_answer_rightly(project):
    project.write({"a.py": "x = 1\n"})
    project.commit()
    await project.call("check", paths=["a.py"])
    [first] = project.servers()
    await until(lambda: project.servers()[0]["memory_bytes"])
    one = psutil.Process(first["pid"]).memory_info().rss
    await until(lambda: project.servers()[0]["memory_bytes"] > 0.98 * one)
    project.configure("", max_memory_bytes=int(one * 2.5))

    async def work(number):
        tree = project.root.with_name(f"tree{number}")
        project.git("worktree", "add", "--quiet", tree)
        (tree / "a.py").write_text("\n" * number + "x: str = 1\n")
        caller = project.caller(conversation=f"c{number}", directory=str(tree), workspace=str(tree))
        result = await project.call("check", caller, paths=["a.py"])
        assert [each.line for each in result.diagnostics] == [number + 1]
        assert len(project.servers()) <= 2

    await asyncio.gather(*map(work, range(5)))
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
