"""What an edit broke, and nothing else."""

import pytest

from support.editing import Editor, places
from support.languages import TS7, TY, for_dialects


@for_dialects()
async def test_new_errors_are_news_and_old_debt_is_not(project, dialect):
    dialect.prepare(project)
    main, editor = "main" + dialect.suffix, Editor(project)
    other = dialect.bad.replace("value", "other")
    project.write({main: "\n\n\n" + dialect.bad})

    moved = await editor.write({main: dialect.bad})  # No server is running yet.
    assert (moved.status, moved.text) == ("ok", "")
    added = await editor.write({main: other + dialect.bad})
    assert places(added) == [(main, 1)] and "1 new error after your edit" in added.text
    assert (await editor.write({main: "\n" + other + dialect.bad})).text == ""
    assert (await editor.write({main: dialect.bad})).text == "lspgate: 1 earlier error fixed."


@for_dialects()
async def test_callers_that_were_never_opened(project, dialect):
    dialect.prepare(project)
    lib, caller, debtor = (name + dialect.suffix for name in ("lib", "caller", "debtor"))
    project.write({lib: dialect.library, caller: dialect.caller})
    project.write({debtor: dialect.caller + dialect.bad})
    editor = Editor(project)
    broken = await editor.write({lib: dialect.changed_library})
    assert places(broken) == [(caller, 3), (debtor, 3)]
    assert (await editor.write({lib: dialect.library})).text == "lspgate: 2 earlier errors fixed."

    renamed = await editor.shell(f"mv {lib} moved{dialect.suffix}")
    assert places(renamed) == [(caller, 1), (debtor, 1)]
    assert "2 earlier errors fixed" in (await editor.shell(f"mv moved{dialect.suffix} {lib}")).text
    assert places(await editor.write({lib: None})) == [(caller, 1), (debtor, 1)]


async def test_a_caller_behind_a_barrel(project):
    TS7.prepare(project)
    project.write({"core/lib.ts": TS7.library, "core/index.ts": 'export * from "./lib";\n'})
    project.write({"app.ts": TS7.caller.replace("./lib", "./core")})
    assert places(await Editor(project).write({"core/lib.ts": TS7.changed_library})) == [
        ("app.ts", 3)
    ]


@pytest.mark.parametrize("in_git", [True, False])
async def test_edits_from_the_shell(project, in_git):
    project.write({"a b é.py": TY.good + TY.bad, "debt.py": TY.bad * 2, ".gitignore": "out/\n"})
    if in_git:
        project.commit()
    editor = Editor(project)
    assert (await editor.shell("true")).text == ""
    assert places(await editor.shell("sed -i '1s/1/None/' 'a b é.py'")) == [("a b é.py", 1)]
    assert (await editor.shell("mkdir in && mv debt.py in/ && echo >> in/debt.py")).text == ""
    assert places(await editor.shell("echo 'x: str = 1' > new.py")) == [("new.py", 1)]
    assert (await editor.shell("sed -i 's/$/\\r/' new.py")).text == ""
    if in_git:
        assert (await editor.shell("mkdir out && cp new.py out/")).text == ""


async def test_a_moved_file_whose_relative_import_breaks(project):
    project.write({"pkg/__init__.py": "", "pkg/lib.py": TY.library, "pkg/sub/__init__.py": ""})
    project.write({"pkg/user.py": TY.caller.replace("lib", ".lib") + TY.bad})
    assert places(await Editor(project).shell("mv pkg/user.py pkg/sub/")) == [
        ("pkg/sub/user.py", 1)
    ]


async def test_a_late_verdict_is_announced_and_reaches_only_its_own_conversation(project):
    project.write({"lib.py": TY.library, "caller.py": TY.caller})
    editor = Editor(project)
    late = await editor.write({"lib.py": TY.changed_library}, deadline=0)
    assert late.status == "unknown" and "pending for lib.py" in late.text
    assert (await Editor(project, "two").stop()).text == ""
    assert places(await editor.stop()) == [("caller.py", 3)]
    assert (await editor.stop()).text == ""


async def test_a_newer_edit_queues_a_late_verdict_afresh(project):
    project.write({"a.py": TY.good, "b.py": TY.good})
    editor = Editor(project)
    await editor.write({"a.py": TY.bad}, deadline=0)
    await editor.write({"b.py": TY.bad}, deadline=0)
    assert places(await editor.write({"b.py": TY.good})) == [("a.py", 1)]


async def test_a_missing_server_is_mentioned_once(project):
    editor = Editor(project)
    assert "lspgate server install typescript" in (await editor.write({"a.ts": "1"})).text
    assert (await editor.write({"b.ts": "2", "notes.xyz": "3"})).text == ""
    assert "not installed" in (await Editor(project, "two").write({"a.ts": "4"})).text


async def test_many_findings_name_every_file(project):
    project.write({"lib.py": TY.library} | {f"user{n:02}.py": TY.caller for n in range(30)})
    editor = Editor(project)
    result = await editor.write({"lib.py": TY.changed_library})
    assert all(f"user{n:02}.py" in result.text for n in range(30))
    assert len(result.text.splitlines()) < 50


async def test_a_hook_that_fires_twice_or_without_its_first_half(project):
    project.write({"a.py": TY.bad})
    project.commit()
    editor = Editor(project)
    project.write({"a.py": TY.bad + "x: str = 1\n"})
    tool = {"id": "only-after", "paths": ["a.py"]}
    assert places(await editor.end(tool)) == [("a.py", 2)]
    assert (await editor.end(tool)).text == ""


@for_dialects()
async def test_old_text_reaches_the_importers_of_a_file_that_is_closed(project, dialect):
    dialect.prepare(project, max_documents=1)
    lib, caller, second = (name + dialect.suffix for name in ("lib", "caller", "second"))
    project.write({lib: dialect.library, caller: dialect.caller})
    assert places(await Editor(project).write({lib: dialect.changed_library})) == [(caller, 3)]
    project.write({second: dialect.caller})
    checked = await project.call("check", paths=[caller, second])
    assert places(checked) == [(caller, 3), (second, 3)]


@pytest.mark.parametrize("late", ["lost-hook", "slow-tool", "edit-by-name"])
async def test_an_error_that_was_told_as_fixed_is_news_when_it_returns(project, late):
    """Though an earlier change, from the time when it was there, is only now being told."""

    def code(value):
        return f"def f() -> int:\n    return {value}\n"

    editor = Editor(project)
    assert places(await editor.write({"a.py": code("'old'")})) == [("a.py", 2)]
    if late == "edit-by-name":
        fix = await editor.call("LspEdit", kind="replace", symbol="f", content=code(1))
        assert fix.data["fixed"] == 1
    else:
        tool = await editor.begin(paths=["b.py"])
        project.write({"b.py": "b: str = 2\n"})
        assert (await editor.write({"a.py": code(1)})).text == "lspgate: 1 earlier error fixed."
        if late == "lost-hook":
            await editor.call("edit.report", wait=1e-9)
        else:
            await editor.end(tool, deadline=0)
    await project.close()
    told = await editor.write({"a.py": code("'new'")})
    assert places(told) == [("a.py", 2), *[("b.py", 1)] * (late != "edit-by-name")]
