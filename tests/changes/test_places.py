"""The same judgement in every place, with no trace in the workspace and only private copies."""

import os
import stat

import pytest

from changes.scenes import (
    APP,
    BROKEN,
    CALL,
    LIB,
    SED,
    assert_caught,
    assert_gate,
    assert_passes,
    assert_refused,
    assert_told,
    begin,
    branch,
    commit,
    commit_with_submodule,
    finish,
    sh,
)
from support.agents import Player
from support.places import PLACES, placed

elsewhere = pytest.mark.parametrize("kind", ["sandbox", "computer"])


@elsewhere
async def test_git_then_an_edit_across_a_restart(project, kind):
    commit(project)
    branch(project, "other", {"theirs.py": "nope\n"})
    async with placed(project, kind):
        agent = Player(project)
        assert not await agent.shell("git merge -q other")
        await assert_passes(agent)
        tool = await begin(agent, f"{SED} && git commit -qam 'fix merge logic'")
        await project.close()
        sh(project, tool["tool_input"]["command"])
        assert_told(await finish(agent, tool), CALL)
        await assert_refused(agent, CALL)
        await assert_gate(project, CALL, base="other")


@elsewhere
async def test_an_edit_in_a_submodule(project, kind):
    commit_with_submodule(project)
    async with placed(project, kind):
        await assert_caught(Player(project), f"cd sub && {SED}", CALL)


def stamps(folder):
    """Differs after any write below the folder, also of a file that is gone again."""
    found = {path: path.lstat() for path in [folder, *folder.rglob("*")]}
    return {path: (s.st_ino, s.st_size, s.st_mtime_ns, s.st_ctime_ns) for path, s in found.items()}


def files_in(*folders):
    every = (path for folder in folders for path in folder.rglob("*"))
    return {path for path in every if stat.S_ISREG(path.lstat().st_mode)}


def is_private(file, top):
    """Other users cannot read the file, even if they can enter `top`."""
    folders = [folder for folder in file.parents if top in folder.parents]
    return not file.stat().st_mode & 0o044 or any(not f.stat().st_mode & 0o011 for f in folders)


@pytest.fixture
def usual_umask():
    earlier = os.umask(0o022)
    yield
    os.umask(earlier)


@pytest.mark.parametrize("kind", PLACES)
async def test_a_copy_of_the_old_tree_is_exact_private_and_elsewhere(project, usual_umask, kind):
    commit(project, {"gone.py": "g = 1\n"})
    # Git lacks this file, so lspgate has to keep its text.
    project.write({"user.py": "from gone import g\nfrom never import n\nconfidential\n"})
    async with placed(project, kind) as computer:
        homes = [project.state, project.home, *([computer.home] if computer else [])]
        theirs = files_in(*homes)
        agent = Player(project)
        tool = await begin(agent, "rm gone.py")
        await project.close()
        sh(project, "rm gone.py && echo >> user.py")
        untouched = stamps(project.root)
        assert_told(await finish(agent, tool), "user.py:1")
        await assert_refused(agent, "user.py:1")
        assert stamps(project.root) == untouched
        ours = files_in(*homes) - theirs
        assert ours and [file for file in ours if not is_private(file, project.root.parent)] == []


@pytest.mark.parametrize(
    "command",
    [
        f"touch app.py sub/lib.py && cd sub && {SED}",
        "git stash -q && git merge -q --no-edit other && git stash pop -q",
        "git commit -qam mine && git merge other",
    ],
    ids=["a stale index", "a stash and a merge", "a merge of both sides"],
)
async def test_checking_writes_nothing_to_the_workspace_or_to_git(project, command):
    commit_with_submodule(project)
    lines = "".join(f"n{n} = {n}\n" for n in range(10))
    sh(project, f"printf '{lines}' > both.py && git add -A && git commit -qm both")
    branch(project, "other", {"both.py": f"theirs\n{lines}", "lib.py": BROKEN, "new.py": APP})
    project.write({"both.py": f"{lines}mine\n"})
    agent = Player(project)
    untouched = stamps(project.root)
    await agent.start()
    tool = await begin(agent, command)
    assert stamps(project.root) == untouched
    sh(project, command)
    untouched = stamps(project.root)
    await finish(agent, tool)
    await agent.stop()
    assert (await project.call("gate.check", base="main~1")).data["gate"] == "BLOCKED"
    await project.close()
    assert stamps(project.root) == untouched


@pytest.mark.parametrize("kind", ["host", "sandbox", "computer"])
async def test_modules_come_and_go_behind_a_linked_folder(project, kind):
    files = {"lib.py": None, "base/lib.py": LIB, "app.py": APP.replace("lib", "vendor.lib")}
    commit(project, files, "ln -s base vendor")
    async with placed(project, kind):
        agent = Player(project)
        await assert_caught(agent, {"base/lib.pyi": BROKEN}, CALL)
        await agent.write({"base/lib.pyi": None})
        await assert_caught(agent, {"base/lib.py": None}, "app.py:1")
