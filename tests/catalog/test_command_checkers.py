"""A checker that is a command, as a user would describe one."""

import json

import pytest

from support.editing import Editor, places
from support.editor import codes, editing
from support.languages import errors
from support.places import PLACES, placed
from support.project import until
from support.scripted import is_alive

GCC = r"(?P<file>.+):(?P<line>\d+):(?P<column>\d+): (?P<severity>\w+): (?P<message>.*) \[(?P<code>\w+)\]"  # noqa: E501
BAD = "#!/bin/sh\nif [ 1 -eq 1]; then :; fi\n"
UNSET = 'echo "$unset_name"\n'


def describe(project, command, extension, **check):
    keys = "".join(f"{key} = {json.dumps(value)}\n" for key, value in check.items())
    project.configure(
        f'[languages]\nmine = ["mine"]\n[[server]]\nid = "mine"\nlanguage = "mine"\n'
        f'command = {json.dumps(command)}\nextensions = ["{extension}"]\n[server.check]\n{keys}'
    )


@pytest.mark.parametrize("kind", PLACES)
async def test_its_findings_are_told_and_traced_like_a_servers(project, kind):
    project.use("shellcheck")
    describe(project, ["shellcheck", "--format=gcc"], ".sh", pattern=GCC)
    old, name = f"#!/bin/bash\n{UNSET}", "-it's é.sh"
    project.write({name: old, "good.sh": "#!/bin/sh\ntrue\n", "bad.sh": BAD})
    async with placed(project, kind):
        # Its baseline is not known yet, and it reads only saved files.
        heard = await Editor(project).write({name: old + UNSET.replace("unset", "other")})
        assert places(heard) == [(name, 3)] and "may be older" not in heard.text
        result = await project.call("check", paths=["."])
        assert {found.file for found in errors(result)} == {"bad.sh"}
        assert (result.status, result.data["checked"]) == ("problems", 3)
        assert "(exit code 1)" in (await project.call("server.logs", id="mine")).text
        assert (await project.call("doctor")).status == "ok"


async def test_an_editors_unsaved_text_goes_to_standard_input(project):
    project.use("base")
    concise = r"(?P<file>.+):(?P<line>\d+):(?P<column>\d+): (?P<code>\w+) (?P<message>.*)"
    command = ["ruff", "check", "--output-format=concise", "--cache-dir={cache}", "--quiet"]
    describe(project, command, ".py", pattern=concise, stdin=["--stdin-filename", "{file}"])
    project.write({"a.py": "print(1)\n"})
    async with editing(project) as editor:
        editor.open("a.py")
        assert await editor.diagnostics("a.py") == []
        editor.change("a.py", "print(missing)\n")
        assert codes(await editor.diagnostics("a.py")) == ["F821"]
    assert [path.name for path in project.root.iterdir()] == ["a.py"]


async def test_one_run_of_a_project_serves_until_a_file_changes(project):
    script = f'echo >> "{project.home}/runs"; ! grep -n -H BAD *.my'
    pattern = r"(?P<file>.+?):(?P<line>\d+):(?P<message>.*)"
    describe(project, ["sh", "-c", script], ".my", scope="project", pattern=pattern)
    project.write({"a.my": "fine\n", "b.my": "fine\nBAD\n"})
    assert (await project.call("check", paths=["a.my"])).status == "clean"
    assert places(await project.call("check", paths=["b.my"])) == [("b.my", 2)]
    project.write({"b.my": "fine\n"})
    assert (await project.call("check", paths=["."])).status == "clean"
    assert (project.home / "runs").read_text() == "\n\n"


async def test_a_run_that_is_not_understood_is_never_clean(project):
    project.write({"a.my": "fine\n"})
    for script, words in {
        "echo no licence >&2; exit 2": "exited with code 2, saying:\n  no licence",
        "exit 1": "exited with code 1",
        "kill -9 $$": "exited with code -9",
        "echo a.my, line 1: wrong": "does not describe: a.my, line 1: wrong",
        "echo 'b.my:1:1: error: wrong [E1]'; exit 1": "`b.my`, which is no file",
    }.items():
        describe(project, ["sh", "-c", script], ".my", pattern=GCC)
        result = await project.call("check", paths=["a.my"])
        assert result.status == "unknown" and words in result.text, result.text
    for check, words in [
        ({}, "`format` or `pattern`"),
        ({"pattern": "(?P<file>.*)"}, "(?P<line>)"),
        ({"pattern": "("}, "regular expression"),
    ]:
        describe(project, ["true"], ".my", scope="file", **check)
        result = await project.call("check", paths=["a.my"])
        assert result.reason == "bad-config" and words in result.text, result.text


async def test_a_run_outlives_a_hurried_caller_but_not_a_reload(project):
    record = project.home / "pid"
    describe(project, ["sh", "-c", f'echo $$ >> "{record}"; sleep 600'], ".my", pattern=GCC)
    project.write({"a.my": "fine\n"})
    for _ in range(2):
        result = await project.call("check", project.caller(timeout=0.2), paths=["a.my"])
        assert result.reason == "no-response"
        await until(lambda: record.exists() and record.read_text())
    [pid] = map(int, record.read_text().split())
    assert is_alive(pid)
    assert (await project.call("server.reload")).status == "ok" and not is_alive(pid)


async def test_only_a_file_that_the_run_got_to_is_clean(project):
    script = "echo did a.my; grep -Hn BAD a.my || echo did b.my"
    pattern, judged = r"(?P<file>.+):(?P<line>\d+):(?P<message>.*)", "did (?P<file>.+)"
    describe(project, ["sh", "-c", script], ".my", scope="project", pattern=pattern, judged=judged)
    project.write({"a.my": "", "b.my": "", "c.my": ""})
    assert (await project.call("check", paths=["a.my", "b.my"])).status == "clean"
    assert (await project.call("check", paths=["c.my"])).status == "unknown"
    project.write({"a.my": "BAD\n"})
    assert "Mend the errors in a.my first" in (await project.call("check", paths=["b.my"])).text


async def test_a_checker_that_sees_little_says_so_with_each_verdict_and_once_after_edits(project):
    project.configure(
        '[languages]\nmine = ["mine"]\n[[server]]\nid = "mine"\nlanguage = "mine"\n'
        'command = ["sh", "-n"]\nextensions = [".sh"]\nchecks_only = "syntax"\n'
        "check.pattern = '(?P<file>.+): (?P<line>\\d+): (?P<message>.*)'"
    )
    project.write({"a.sh": "true\n"})
    note, agent = "note: mine checks only syntax.", Editor(project)
    result = await project.call("check", paths=["a.sh"])
    assert result.status == "clean" and result.text.endswith(note)
    assert (await agent.write({"a.sh": "missing\n"})).text == note
    assert not (await agent.write({"a.sh": "also_missing\n"})).text
