"""A subagent answers for its errors while it runs, and its parent afterwards."""

import pytest

from changes.scenes import (
    BROKEN,
    CALL,
    LIB,
    SED,
    assert_passes,
    assert_refused,
    assert_told,
    begin,
    commit,
    finish,
)
from support.agents import Player


@pytest.mark.parametrize("name", ["claude", "codex"])
async def test_leftovers_refuse_the_subagent_and_then_its_parent(project, name):
    commit(project)
    parent = Player(project, name)
    child = parent.subagent()
    assert_told(await child.write({"lib.py": BROKEN}), CALL)
    assert not await parent.write({"a.py": "x = 1\n"})
    assert not (await parent.stop()).denied
    await assert_refused(child, CALL)
    assert not (await child.stop(loops=1)).denied
    await assert_refused(parent, CALL)


async def test_a_subagent_that_mends_its_error_leaves_nothing(project):
    commit(project)
    parent = Player(project)
    child = parent.subagent()
    assert_told(await child.shell(SED), CALL)
    assert_told(await child.write({"lib.py": LIB}))
    await assert_passes(child)
    await assert_passes(parent)


async def test_the_parent_stops_between_a_subagents_two_hooks(project):
    commit(project)
    parent = Player(project)
    child = parent.subagent()
    tool = await begin(child, SED)
    project.write({"lib.py": BROKEN})
    assert not (await parent.stop()).denied
    assert_told(await finish(child, tool), CALL)
    await assert_refused(child, CALL)


async def test_each_answers_for_its_own_errors(project):
    commit(project)
    parent = Player(project)
    agents = {"p.py": parent, "a.py": parent.subagent("a"), "b.py": parent.subagent("b")}
    for file, agent in agents.items():
        assert_told(await agent.write({file: "nope\n"}), f"{file}:1")
    for file, agent in agents.items():
        await assert_refused(agent, f"{file}:1")


async def test_a_subagent_that_ends_without_a_hook_before_a_restart(project):
    commit(project)
    parent = Player(project)
    child = parent.subagent()
    assert_told(await child.shell(SED), CALL)
    child.kill()
    await project.close()
    await assert_refused(parent, CALL)
