"""A state folder that the first release wrote keeps its recorded errors and waivers.

`released/` has that folder's files, with the database as SQL. In it, conversation `c1` broke
`lib.py`, wrote `waived.py`, and ended; a person waived the second error. Its key is a made-up one.
"""

import hashlib
import json
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from changes.scenes import (
    BROKEN,
    CALL,
    LIB,
    assert_gate,
    assert_passes,
    assert_refused,
    assert_told,
    commit,
)
from support.agents import Player

RELEASED = Path(__file__).with_name("released")
WORKSPACE = "/srv/example/work"


@pytest.fixture
def agent(project):
    """`c1`, with the state moved to this workspace. Signed rows keep the path that they had."""
    commit(project)
    project.write({"lib.py": BROKEN, "waived.py": "nope\n"})
    state = project.state / "state"
    shutil.copytree(RELEASED, state)
    for file in state.rglob("*.json"):
        file.write_text(
            file.read_text().replace(json.dumps(WORKSPACE), json.dumps(str(project.root)))
        )
    [dump] = state.rglob("*.sql")
    with closing(sqlite3.connect(dump.with_suffix(".sqlite3"))) as database:
        database.executescript(dump.read_text())
    dump.unlink()
    name = hashlib.sha256(f"host\0{project.root}".encode()).hexdigest()[:24]
    dump.parent.rename(dump.parent.with_name(name))
    return Player(project, id="c1")


async def test_the_recorded_error_refuses_only_its_own_conversation(project, agent):
    await assert_passes(Player(project, id="c2"))
    await assert_refused(agent, CALL)
    assert (await project.call("receipt.validate")).exit_code == 0


@pytest.mark.parametrize(
    "fix", [{"app.py": "from lib import f\nf(1, 2)\n"}, {"lib.py": LIB}], ids=["there", "elsewhere"]
)
async def test_the_stop_passes_once_the_recorded_error_is_fixed(project, agent, fix):
    await assert_refused(agent, CALL)
    assert_told(await agent.write(fix))
    await assert_passes(agent)
    await assert_gate(project)


async def test_a_person_fixed_it_before_the_first_hook(project, agent):
    project.write({"lib.py": LIB})
    await assert_passes(agent)


async def test_the_recorded_error_stands_beside_a_new_one_after_a_restart(project, agent):
    assert_told(await agent.shell("echo other >> app.py"), "app.py:3")
    await project.close()
    await assert_refused(agent, CALL, "app.py:3")


async def test_the_waiver_holds_for_its_content(project, agent):
    await assert_gate(project, CALL)
    project.write({"waived.py": "\nnope\n"})
    await assert_gate(project, CALL, "waived.py:2")
