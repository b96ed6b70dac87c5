"""`-o`: who may write where, and that a file appears whole or not at all."""

import asyncio
import json
import os
import resource

import pytest

from support.toolchain import copy_rich

EXPORTS = ("ocel.export", "export.lsif", "export.bundle", "report")


async def account(project, role):
    added = await project.call("account.add", name=role, role=role, root=[str(project.root)])
    return project.caller(token=added.data["token"])


async def test_a_reader_gets_each_export_but_writes_none(project):
    project.write({"a.py": "x = 1\n"})
    reader = await account(project, "reader")
    for name in EXPORTS:
        assert (await project.call(name, reader)).status == "ok"
        for target in ("new", "a.py"):
            assert (await project.call(name, reader, output=target)).reason == "not-authorized"
    assert os.listdir(project.root) == ["a.py"] and (project.root / "a.py").read_text() == "x = 1\n"


async def test_another_account_stays_within_its_roots_and_behind_the_gate(project):
    project.write({"a.py": "x = 1\n"})
    (project.root / "link").symlink_to(project.home / "secret")
    user = await account(project, "user")
    assert (await project.call("ocel.export", user, output="log.json")).status == "ok"
    for outside in ("link", "../home/log.json"):
        assert (await project.call("report", user, output=outside)).reason == "not-authorized"
        replayed = await project.call("process.replay", user, ocel_path=outside)
        assert replayed.reason == "not-authorized"
    await project.call("admission.refuse", uri="a.py", axis="Domain", reason="not reviewed")
    assert (await project.call("ocel.export", user, output="b.py")).reason == "gate"
    assert (await project.call("ocel.export", user)).status == "ok"


@pytest.mark.parametrize(
    ("target", "cause"),
    [
        ("missing/log.json", "No such file"),
        ("folder", "is a folder"),
        ("pipe", "a pipe"),
        ("frozen", "read-only"),
        ("lspgate.toml", "may not replace"),
        ("folder/../.lspgate/rules/a.toml", "may not replace"),
    ],
)
async def test_a_target_that_cannot_be_written(project, target, cause):
    project.write({"folder/a": "", "frozen": "kept"})
    (project.root / "frozen").chmod(0o444)
    os.mkfifo(project.root / "pipe")
    result = await project.call("ocel.export", output=target)
    assert result.failed and cause in result.text
    assert sorted(os.listdir(project.root)) == ["folder", "frozen", "pipe"]


async def test_a_file_keeps_its_mode_and_its_links(project):
    project.write({"log.json": "old"})
    (project.root / "log.json").chmod(0o640)
    (project.root / "latest").symlink_to("log.json")
    await project.call("ocel.export", output="latest")
    assert json.loads((project.root / "log.json").read_text())["events"]
    assert (project.root / "log.json").stat().st_mode & 0o777 == 0o640


async def test_a_write_that_fails_halfway_leaves_the_old_file(project):
    project.write({"a.py": "".join(f"name{n} = {n}\n" for n in range(1000)), "dump": "old"})
    await project.call("LspDiagnostics", file_path="a.py")
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (2**20, limits[1]))
    try:
        result = await project.call("export.lsif", output="dump")
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert result.reason == "unwritable" and "too large" in result.text
    assert sorted(os.listdir(project.root)) == ["a.py", "dump"]
    assert (project.root / "dump").read_text() == "old"


async def test_a_dump_is_streamed_and_leaves_nothing_when_it_is_given_up(project):
    copy_rich(project.root)
    third = asyncio.Event()
    caller = project.caller(progress=lambda said: "(3 of" in said and third.set())
    export = asyncio.create_task(project.call("export.lsif", caller, output="dump"))
    await third.wait()
    [draft] = project.root.glob(".lspgate-*.tmp")
    assert draft.read_text().startswith('{"id":1,"type":"vertex","label":"metaData"')
    export.cancel()
    await asyncio.wait([export])
    assert os.listdir(project.root) == ["rich"]


def test_the_command_line(project):
    def printed(command, **options):
        done = project.cli(*command.split(), **options)
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    project.write({"a.py": "x = 1\n"})
    lines = printed("export lsif -o - --include-conformance-nodes").splitlines()
    assert "$lsp-max/conformanceNode" in [json.loads(line)["label"] for line in lines]
    printed("ocel export -o log.json")
    assert "No violation" in printed("process replay log.json")
    assert "anti-llm: 1 flush case" in printed("process variants --model anti-llm")
    assert printed("process dfg --format dot").startswith("digraph")
    printed("export bundle --include-ocel -o bundle.json")
    printed("receipt validate --file bundle.json")
    page = printed("report", env={**project.daemon_env(), "FORCE_COLOR": "1"})
    assert page.startswith("<!doctype html>") and "\x1b" not in page
