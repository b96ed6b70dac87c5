"""Attached containers. The engine is a stand-in; the namespaces and the guest's tools are real."""

import asyncio
import shutil

import pytest

from lspgate.api import Failure
from lspgate.remote.files import PAGE_BYTES
from lspgate.remote.posix import READ_A_LINE
from support.places import enter
from support.project import until


@pytest.mark.parametrize(
    ("given", "words"),
    [
        ({"engine": "podman"}, "podman exec -i --detach-keys= box"),
        ({"engine": "docker"}, "docker exec -i box"),
        (
            {"engine": "kubectl", "namespace": "n", "context": "x", "pod_container": "c"},
            "kubectl exec -i --namespace=n --context=x --container=c box --",
        ),
    ],
)
async def test_each_engine_gets_one_fixed_command(project, container, given, words):
    (container.folder / "calls").unlink()
    assert (await container.attach(project, **given)).status == "ok"
    place = await enter(project)
    assert (await place.run(["echo", "$(hi)"], place.root)).stdout == b"$(hi)\n"
    calls = set((container.folder / "calls").read_text().splitlines())
    assert calls == {repr([*words.split(), "sh", "-c", READ_A_LINE])}
    [row] = (await project.call("sandbox.list")).data["sandboxes"]
    assert (row["engine"], row["dir"], row["connected"]) == (given["engine"], "/workspace", True)


async def test_what_cannot_be_attached_is_explained(project, container):
    (container.clients / "podman").unlink()
    for change, told in [
        ({"container": "other"}, "container other is not running"),
        ({"container": "--privileged"}, "should match pattern"),
        ({"engine": "podman"}, "podman is not on PATH"),
        ({"dir": "/nowhere"}, "/nowhere is no folder"),
        ({"namespace": "n"}, "need --engine kubectl"),
    ]:
        assert told in (await container.attach(project, "new", **change)).text
    container.stop()
    container.path = str(container.tools)
    (container.tools / "find").unlink()
    container.start()
    assert "sandbox:new lacks find" in (await container.attach(project, "new")).text
    assert len((await project.call("sandbox.list")).data["sandboxes"]) == 1


async def test_a_link_leads_to_the_guests_file_not_the_hosts(project, container):
    (project.home / "secret").write_text("host")
    (project.root / "link").symlink_to(project.home / "secret")
    with pytest.raises(Failure, match="does not exist"):
        await (await enter(project)).read("/workspace/link", 100)


async def test_a_restart_voids_the_place_and_its_processes(ended, project, container):
    old = await enter(project)
    process = await old.spawn(["cat"], "/")
    container.stop()
    with pytest.raises(Failure, match="sandbox:box was lost"):
        await process.wait()
    with pytest.raises(Failure, match="is not running"):
        await enter(project)
    container.start()
    new = await enter(project)
    assert (new.key != old.key, ended) == (True, ["sandbox:box"])
    with pytest.raises(Failure, match="sandbox:box was lost"):
        await old.kinds(["/"])
    assert await process.close()


async def test_removing_ends_the_place(ended, project, container):
    place = await enter(project)
    process = await place.spawn(["cat"], "/")
    assert (await project.call("sandbox.remove", name="box")).status == "ok"
    assert (await process.stdout.read(), ended) == (b"", ["sandbox:box"])
    with pytest.raises(Failure, match="removed or replaced"):
        await place.kinds(["/"])


async def test_pages_of_two_versions_are_never_joined(project, container):
    """This `dd` rewrites the file after each page, for as long as there are versions left."""
    (container.tools / "dd").unlink()
    (container.tools / "dd").write_text(
        '#!/bin/sh\nbusybox dd "$@"; cd /workspace\n'
        "for next in v?; do [ -e $next ] && mv $next big; break; done"
    )
    (container.tools / "dd").chmod(0o755)
    project.write({"big": b"0" * 2 * PAGE_BYTES, "v1": b"1" * 2 * PAGE_BYTES})
    place = await enter(project)
    assert set(await place.read("/workspace/big", 2**20)) == set(b"1")
    project.write({f"v{number}": b"%d" % number * 2 * PAGE_BYTES for number in range(2, 10)})
    with pytest.raises(Failure, match="kept changing"):
        await place.read("/workspace/big", 2**20)


async def test_an_idle_link_is_closed_and_comes_back(project, container):
    key = (await enter(project)).key
    project.configure("", idle_seconds=0.01)
    while (await project.call("sandbox.list")).data["sandboxes"][0]["connected"]:
        await asyncio.sleep(0.05)
    project.configure("")
    assert (await enter(project)).key == key


async def test_bash_serves_as_sh(project, container):
    """As it does on macOS and Red Hat."""
    project.configure('[places]\nwatch = "scan"')
    (container.tools / "sh").unlink()
    (container.tools / "sh").symlink_to(shutil.which("bash"))
    place = await enter(project)
    await place.write("/workspace/it's\n/a", b"\0\xff\\n")
    assert await place.read("/workspace/it's\n/a", 9) == b"\0\xff\\n"
    await place.write("/workspace/b c.py", b"")
    assert (await place.journal(place.root)).files == {"/workspace/b c.py"}
    process = await place.spawn(["sh", "-c", "touch up; sleep 60"], place.root)
    await until((project.root / "up").exists)
    assert await process.close()
