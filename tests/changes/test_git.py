"""What git brings is nobody's, and no wording of a command hides the agent's own edit."""

import shlex

import pytest

from changes.scenes import (
    APP,
    BROKEN,
    CALL,
    SED,
    assert_caught,
    assert_gate,
    assert_passes,
    assert_refused,
    assert_told,
    branch,
    commit,
    commit_with_submodule,
    sh,
)
from support.agents import Player
from support.sshd import make_key
from support.toolchain import program


@pytest.mark.parametrize(
    "command",
    [
        f"{SED} && git commit -qam 'fix merge logic'",
        f"git stash list; {SED}",
        f"git switch -qc topic && {SED} && git commit -qa --amend -m again",
        f"git merge -q other && {SED}",
        "git cherry-pick broken",
        "git checkout broken -- lib.py",
    ],
    ids=["commit", "stash list", "amend", "merge", "cherry-pick", "checkout of a file"],
)
async def test_an_edit_made_with_git_or_beside_it_is_the_agents(project, command):
    commit(project)
    branch(project, "other", {"theirs.py": "nope\n"})
    branch(project, "broken", {"lib.py": BROKEN})
    agent = Player(project)
    assert_told(await agent.shell(command), CALL)
    await assert_refused(agent, CALL)


async def test_an_own_error_comes_back_from_the_stash(project):
    commit(project)
    agent = Player(project)
    assert_told(await agent.write({"app.py": f"{APP}nope\n"}), "app.py:3")
    await agent.shell("git stash -q")
    assert_told(await agent.write({"o.py": "x = 1\n"}))
    await agent.shell("git stash pop -q")
    await assert_refused(agent, "app.py:3")
    await assert_gate(project, "app.py:3")


async def test_typing_what_a_stash_holds_is_an_edit_and_applying_it_is_not(project):
    commit(project)
    sh(project, f"{SED} && git stash -q")
    agent = Player(project)
    assert not await agent.shell("git stash apply -q")
    await assert_passes(agent)
    sh(project, "git reset -q --hard")
    await assert_caught(agent, SED, CALL)


async def test_a_refused_pop_brings_back_a_persons_untracked_file(project):
    commit(project)
    sh(project, f"echo nope > new.py && {SED} && git stash -qu && echo '# More.' >> lib.py")
    agent = Player(project)
    assert not await agent.shell("git stash pop -q")
    await assert_gate(project, "new.py:1")
    await assert_passes(agent)


async def test_a_persons_stash_is_popped_onto_a_renamed_file(project):
    commit(project, {"a.py": "a = 1\nb = 2\nc = 3\n"})
    sh(project, "echo nope >> a.py && git stash -q && git mv a.py b.py && git commit -qm moved")
    agent = Player(project)
    assert not await agent.shell("git stash pop -q")
    await assert_gate(project, "b.py:4")
    await assert_passes(agent)


async def test_the_same_where_another_file_conflicts_and_the_stash_stays(project):
    commit(project, {"a.py": "a = 1\nb = 2\nc = 3\n", "c.txt": "old\n"})
    sh(project, "echo nope >> a.py && echo one > c.txt && git stash -q")
    sh(project, "git mv a.py b.py && git rm -q c.txt && git commit -qm moved")
    agent = Player(project)
    assert not await agent.shell("git stash pop -q")
    await assert_gate(project, "b.py:4")
    await assert_passes(agent)


@pytest.mark.parametrize("agent_name", ["claude", "codex"])
@pytest.mark.parametrize("merge", ["--squash", "--no-ff --no-commit"])
@pytest.mark.parametrize("theirs", ["git rm -q a.py", "git mv a.py b.py", "echo b = 1 > b.py"])
async def test_a_persons_stash_is_applied_amid_a_merge(project, agent_name, merge, theirs):
    commit(project, {"a.py": "a = 1\nb = 2\nc = 3\n"})
    sh(project, f"git checkout -qb other && {theirs} && git add -A && git commit -qm theirs")
    sh(project, "git checkout -q - && echo nope >> a.py && git stash -q")
    sh(project, f"git merge -q {merge} other")
    agent = Player(project, agent_name)
    assert not await agent.shell("git stash apply -q")
    await assert_gate(project, "b.py:4" if "mv" in theirs else "a.py:4")
    await assert_passes(agent)
    assert_told(await agent.shell(SED), CALL)
    await assert_refused(agent, CALL)


async def test_a_stash_made_in_another_worktree_changes_nothing_here(project):
    commit(project)
    sh(project, "git worktree add -q ../tree && echo 'x = 1' >> ../tree/app.py")
    project.write({"app.py": f"{APP}nope\n"})
    agent = Player(project)
    assert not await agent.shell("git -C ../tree stash -q")
    await assert_passes(agent)


async def test_formatting_what_a_merge_brought_leaves_it_nobodys(project):
    commit(project)
    branch(project, "other", {"app.py": f"{APP}x = nope\n"})
    agent = Player(project)
    assert not await agent.shell("git merge -q other && sed -i 's/ = /=/' app.py")
    await assert_passes(agent)


async def test_what_a_stopped_rebase_merged_cleanly_is_nobodys(project):
    diverge(project)
    sh(project, "echo nope >> app.py && git commit -qa --amend -m two")
    sh(project, "echo '# More.' >> app.py && git commit -qam three")
    agent = Player(project)
    assert not await agent.shell("git rebase other")
    assert (project.root / "app.py").read_text() == f"{APP}nope\n"
    await assert_passes(agent)


async def test_an_own_error_outlasts_a_commit_and_a_rebase(project):
    commit(project)
    branch(project, "other", {"app.py": f"nope\n{APP}"})
    agent = Player(project)
    assert_told(await agent.shell(SED), CALL)
    assert_told(await agent.shell("git commit -qam mine && git rebase -q other"))
    await assert_refused(agent, "app.py:3")


async def test_restoring_a_library_breaks_the_agents_own_caller(project):
    commit(project)
    agent = Player(project)
    assert not await agent.shell(f"{SED} && sed -i 's/(1)/(1, 2)/' app.py")
    await assert_caught(agent, "git restore lib.py", CALL)


async def test_restoring_a_link_brings_back_only_old_errors(project):
    commit(project, {"real.py": BROKEN, "lib.py": None}, then="ln -s real.py lib.py")
    agent = Player(project)
    assert_told(await agent.shell("rm lib.py"), "app.py:1")
    assert_told(await agent.shell("git restore lib.py"))


async def test_an_error_that_was_restored_away_is_the_next_authors(project):
    commit(project)
    branch(project, "broken", {"lib.py": BROKEN})
    first, second = Player(project), Player(project, id="second")
    assert_told(await first.shell("git checkout broken -- lib.py"), CALL)
    await first.shell("git checkout HEAD -- lib.py")
    assert_told(await second.shell(SED), CALL)
    await assert_passes(first)


def diverge(project):
    """`other` has a type error on a line that `main` changed too."""
    commit(project, {"a.py": "n: int = 0\n"})
    branch(project, "other", {"a.py": "n: int = 'one'\n"})
    sh(project, "echo 'n: int = 2' > a.py && git commit -qam two && git config alias.up merge")


@pytest.mark.parametrize("command", ["git up other", "git rebase other"])
async def test_conflict_markers_are_nobodys(project, command):
    diverge(project)
    agent = Player(project)
    assert not await agent.shell(command)
    assert "<<<<<<<" in (project.root / "a.py").read_text()
    await assert_passes(agent)


async def test_taking_the_other_side_of_a_conflict_brings_nothing_new(project):
    diverge(project)
    agent = Player(project)
    assert not await agent.shell("git merge other")
    assert not await agent.write({"a.py": "n: int = 'one'\n"})
    await assert_passes(agent)
    assert not await agent.shell("git commit -qam merged")
    await assert_passes(agent)


async def test_a_mistake_in_resolving_a_conflict_is_the_agents(project):
    diverge(project)
    agent = Player(project)
    await agent.shell("git merge other")
    assert_told(await agent.write({"a.py": "n: int = 'one'\nnope\n"}), "a.py:2")
    await assert_refused(agent, "a.py:2")


async def test_a_script_checks_out_a_signed_commit(project):
    commit(project, {"go.sh": "git checkout -q signed\n"})
    key = make_key(project.home / "key")
    signers = project.home / "signers"
    signers.write_text(f"test@example.invalid {key.with_suffix('.pub').read_text()}")
    settings = {"gpg.format": "ssh", "gpg.ssh.allowedSignersFile": signers, "user.signingKey": key}
    for name, value in {**settings, "commit.gpgSign": "true", "log.showSignature": "true"}.items():
        project.git("config", name, value)
    branch(project, "signed", {"lib.py": BROKEN})
    assert "signature" in project.git("log", "-1", "signed")
    agent = Player(project)
    assert not await agent.shell("sh go.sh")
    assert (project.root / "lib.py").read_text() == BROKEN
    await assert_passes(agent)


async def test_an_edit_in_a_submodule_breaks_a_caller_outside(project):
    commit_with_submodule(project)
    agent = Player(project)
    await assert_caught(agent, f"cd sub && {SED}", CALL)
    assert not await agent.shell("git -C sub commit -qam mine")
    await assert_gate(project, CALL)


async def test_the_gate_looks_into_a_submodule(project):
    commit_with_submodule(project)
    await assert_gate(project)
    project.write({"sub/m.py": 'n: int = "x"\n'})
    await assert_gate(project, "sub/m.py:1")


async def test_what_a_submodule_update_brings_is_nobodys(project):
    commit_with_submodule(project)
    sh(project, f"cd ../origin && {SED} && git commit -qam theirs")
    agent = Player(project)
    assert not await agent.shell("git submodule -q update --remote")
    await assert_passes(agent)
    await assert_gate(project, CALL)


@pytest.mark.parametrize("stays", [False, True], ids=["and comes back", "and stays"])
async def test_a_command_goes_into_another_worktree(project, stays):
    commit(project)
    project.git("worktree", "add", "--quiet", "../tree")
    agent = Player(project)
    command = "cd ../tree && echo nope >> app.py"

    def deed():
        sh(project, command)
        agent.cwd = project.root.with_name("tree") if stays else project.root

    heard = await agent.run(agent.shell_use(command), deed)
    assert "app.py:3:1: error:" in heard.text, heard
    stop = await agent.stop()
    assert stop.denied and "app.py:3:1: error:" in stop.text, stop
    await assert_gate(project)


async def test_a_repository_that_git_refuses_is_unknown(project):
    commit(project, {"old.py": "nope\n"})
    # Only root can give a folder away. With this variable git behaves as if it had.
    git = project.home / "bin/git"
    git.parent.mkdir()
    real = shlex.quote(program("git"))
    git.write_text(f'#!/bin/sh\nGIT_TEST_ASSUME_DIFFERENT_OWNER=1 exec {real} "$@"\n')
    git.chmod(0o755)
    project.env["PATH"] = f"{git.parent}:{project.env['PATH']}"
    result = await project.call("gate.check")
    assert result.data["gate"] == "UNKNOWN" and "dubious ownership" in result.text, result.text


async def test_a_repository_without_a_commit(project):
    project.write({"app.py": APP, "lib.py": BROKEN})
    project.git("init", "--quiet")
    agent = Player(project)
    assert_told(await agent.shell("echo nope >> app.py"), "app.py:3")
    await assert_refused(agent, "app.py:3")
