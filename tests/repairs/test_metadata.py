"""What a file has besides its bytes is kept, or the repair is refused before any write."""

import os
import shutil

import pytest

from support.container import Container
from support.crashes import EDITS, OLD, contents, crash
from support.places import EVERY_PLACE, PLACES, enter, placed
from support.repairs import edit, snapshot, staged


async def refused(project):
    plan_id, before = await staged(project, EDITS), snapshot(project)
    result = await project.call("repair.apply", plan_id=plan_id)
    assert (result.exit_code, result.data.get("refusal")) == (3, "unwritable"), result.text
    assert snapshot(project) == before
    assert "Nothing was written" in result.text
    return result.text


def give_away(path):
    """Root gives it another owner. Anybody else can only give it another group of their own."""
    if os.geteuid() == 0:
        os.chown(path, 1234, 1235)
    else:
        os.chown(path, -1, max(set(os.getgroups()) - {path.stat().st_gid}))
    return path.stat().st_uid, path.stat().st_gid


@pytest.mark.parametrize("kind", PLACES)
async def test_extended_attributes_outlast_a_rollback_and_a_repair(project, kind):
    project.write(OLD)
    os.setxattr(project.root / "a.txt", "user.tag", b"\0red")
    async with placed(project, kind):
        plan_id = await crash(project, "a.txt")
        assert (await project.call("repair.apply", plan_id=plan_id)).status == "ok"
    assert contents(project) == ["new"] * 3
    assert os.getxattr(project.root / "a.txt", "user.tag") == b"\0red"


@pytest.mark.parametrize("kind", EVERY_PLACE)
async def test_a_second_hard_link_is_refused(project, kind):
    project.write(OLD)
    os.link(project.root / "c.txt", project.home / "twin.txt")
    async with placed(project, kind):
        assert "c.txt cannot be written: it has another hard link" in await refused(project)


@pytest.mark.parametrize("kind", EVERY_PLACE)
async def test_another_owner_is_kept_or_refused(project, kind):
    """The other places run in a user namespace, which has no name for that owner."""
    project.write(OLD)
    path = project.root / "c.txt"
    owner = give_away(path)
    async with placed(project, kind):
        if kind == "host":
            await project.call("repair.apply", plan_id=await staged(project, EDITS))
            assert contents(project) == ["new"] * 3
        else:
            assert "c.txt cannot be written: its owner" in await refused(project)
    assert (path.stat().st_uid, path.stat().st_gid) == owner


@pytest.mark.parametrize("tools", ["BusyBox", "GNU"])
async def test_a_full_disk_is_named_and_is_no_refusal(project, monkeypatch, tools):
    bwrap = project.home / "bwrap"
    bwrap.write_text(f'#!/bin/sh\nexec {shutil.which("bwrap")} --size 4096 --tmpfs /small "$@"\n')
    bwrap.chmod(0o755)
    monkeypatch.setenv("PATH", f"{project.home}:{os.environ['PATH']}")
    container = Container(project.root.with_name("container"), project.root)
    if tools == "GNU":
        container.path = "/usr/bin:/bin"
    container.start()
    try:
        assert (await container.attach(project, dir="/small")).status == "ok"
        project.on = "sandbox:box"
        await (await enter(project)).write("/small/a.txt", b"old")  # It takes the only page.
        plan_id = await staged(project, {"a.txt": [edit(0, 0, 3, "new")]})
        result = await project.call("repair.apply", plan_id=plan_id)
        assert (result.status, result.reason) == ("unknown", "unwritable"), result.text
        assert "a.txt cannot be written: its disk is full" in result.text
        assert await (await enter(project)).read("/small/a.txt", 9) == b"old"
    finally:
        await project.close()
        container.stop()
