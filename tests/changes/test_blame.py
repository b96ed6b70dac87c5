"""Whose a finding is."""

import pytest

from lspgate.api import changes_of
from support.editing import Editor, Owners, places
from support.languages import TY


@pytest.fixture
def owners(project):
    project.plugins.append(Owners())
    project.write({"a.py": TY.good, "b.py": TY.good, "lib.py": TY.library, "caller.py": TY.caller})
    project.commit()
    project.git("switch", "--quiet", "--create", "broken")
    project.write({"lib.py": TY.changed_library, "a.py": TY.bad})
    project.commit()
    project.git("switch", "--quiet", "main")
    return project.plugins[-1]


@pytest.mark.parametrize(
    "command",
    [
        "git switch -q broken",
        "git pull -q . broken && ls",
        "git commit -q --allow-empty -m x && git rebase -q broken",
        "git merge -q --squash broken",
        "g=git; $g reset -q --hard broken",
    ],
)
async def test_what_git_brings_is_nobodys(project, owners, command):
    assert (await Editor(project).shell(command)).text == ""
    assert (await project.call("check", paths=["a.py"])).status == "problems"
    assert owners.of("one") == []


async def test_a_stash_is_nobodys(project, owners):
    project.write({"a.py": TY.bad})
    editor = Editor(project)
    for command in ("git stash -q", "git stash pop -q && ls"):
        assert (await editor.shell(command)).text == ""


@pytest.mark.parametrize(
    "command", ["{edit} && git commit -qam x", "git switch -q broken && {edit}", "{edit}"]
)
async def test_an_edit_beside_git_is_the_agents(project, owners, command):
    editor = Editor(project)
    await editor.shell("git switch -qc topic")
    result = await editor.shell(command.format(edit="sed -i s/1/None/ b.py"))
    assert places(result) == owners.of("one") == [("b.py", 1)]


async def test_a_persons_edit_is_not_blamed(project, owners):
    editor = Editor(project)
    await editor.shell("true")
    project.write({"a.py": TY.bad})
    assert (await editor.shell("echo >> a.py")).text == ""
    tool = await editor.begin(paths=["caller.py"])
    project.write({"caller.py": TY.caller + "\n", "lib.py": TY.changed_library})
    assert (await editor.end(tool)).text == ""


async def test_another_agents_edit_during_a_command(project, owners):
    one, two = Editor(project), Editor(project, "two")
    command = await one.begin(command="make")
    assert places(await two.write({"a.py": TY.bad})) == [("a.py", 1)]
    assert (await one.end(command)).text == ""
    assert (owners.of("one"), owners.of("two")) == ([], [("a.py", 1)])


async def test_overlapping_commands_are_told_to_both_and_owned_by_neither(project, owners):
    one, two = Editor(project), Editor(project, "two")
    tools = [await one.begin(command="make"), await two.begin(command="make")]
    project.write({"a.py": TY.bad})
    for editor, tool in zip((one, two), tools, strict=True):
        result = await editor.end(tool)
        assert places(result) == [("a.py", 1)] and "another agent" in result.text
        assert owners.of(editor.conversation) == []


async def test_ownership_follows_edits_and_ends_when_a_person_fixes_it(project, owners):
    editor = Editor(project)
    await editor.write({"a.py": TY.bad})
    await editor.write({"a.py": "\n" + TY.bad})
    await editor.shell("mv a.py c.py")
    await editor.stop()
    assert owners.of("one") == [("c.py", 2)]
    project.write({"c.py": TY.good})
    await editor.stop()
    assert owners.of("one") == []


async def test_old_debt_that_is_put_back_is_not_owned(project, owners):
    project.write({"a.py": TY.bad})
    editor = Editor(project)
    await editor.write({"a.py": TY.good})
    assert places(await editor.write({"a.py": TY.bad})) == [("a.py", 1)]
    assert owners.of("one") == []


async def test_a_stand_in_checker_blocks_nobody(project, owners):
    project.write({"pyrightconfig.json": "{}"})
    assert places(await Editor(project).write({"a.py": TY.bad})) == [("a.py", 1)]
    assert owners.of("one") == []


async def test_a_branch_is_judged_against_its_merge_base(project, owners):
    project.write({"debt.py": TY.bad * 2})
    project.commit()
    project.git("switch", "--quiet", "--create", "topic")
    project.git("mv", "debt.py", "renamed.py")
    project.write({"lib.py": TY.changed_library})
    project.commit()
    project.write({"untracked é.py": TY.bad, "b.py": TY.good})
    call = await project.kernel.enter(project.caller())

    async def new_since(base):
        judgement = await changes_of(call).judge(
            call, await changes_of(call).merge_base(call, base)
        )
        return sorted(found.diagnostic.file for found in judgement.new if not found.may_be_older)

    assert await new_since("HEAD") == ["untracked é.py"]
    assert await new_since("main") == ["caller.py", "untracked é.py"]
