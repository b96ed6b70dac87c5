"""Installing servers on the chosen place, with real npm and a package that needs no registry."""

import asyncio
import json
import subprocess
import sys
import tarfile
import urllib.request
from pathlib import Path

import pytest

from support.languages import TY, status
from support.places import enter, placed
from support.processes import running, unique_sleep
from support.project import until
from support.sshd import Network
from support.toolchain import LSPGATE


def offer(project, folder):
    """Configure the server `mine`, whose package the place finds in `folder`."""
    manifest = {"name": "mine", "version": "1.0.0", "bin": {"mine-ls": "run"}}
    program = f'#!/bin/sh\nexec "{Path(sys.executable).with_name("ty")}" server\n'
    project.write({"package/package.json": json.dumps(manifest), "package/run": program})
    with tarfile.open(project.root / "mine.tgz", "w:gz") as archive:
        archive.add(project.root / "package", "package")
    project.write({"package/run": None, "a.py": TY.bad})  # Or `doctor` would want a shell server.
    project.configure(
        '[languages]\npython = ["mine"]\n[[server]]\nid = "mine"\ncommand = ["mine-ls"]\n'
        f'extensions = [".py"]\nlanguage = "python"\ninstall.npm = ["{folder}/mine.tgz"]'
    )


def is_installed(listing):
    return next(row["installed"] for row in listing["servers"] if row["id"] == "mine")


async def has(project, **fields):
    return is_installed((await project.call("server.list", project.caller(**fields))).data)


@pytest.mark.parametrize("kind", ["sandbox", "container", "computer"])
async def test_install_list_doctor_and_uninstall_act_on_the_place(project, kind):
    async with placed(project, kind):
        offer(project, "/workspace" if kind == "container" else project.root)
        missing = await project.call("LspDiagnostics", file_path="a.py")
        assert missing.reason == "no-server-installed"
        installed = await project.call("server.install", ids=["mine"])
        assert installed.status == "ok", installed.text
        assert (await has(project), await has(project, on="host")) == (True, kind == "sandbox")
        assert await status(project, "a.py") == "problems"
        doctor = await project.call("doctor")
        assert (doctor.exit_code, "mine" in doctor.text) == (0, True), doctor.text
        assert (await project.call("server.uninstall", ids=["mine"])).status == "ok"
        assert not await has(project)


async def test_an_install_that_is_cut_off_has_an_unknown_outcome(project, sshd):
    network, nap = Network(sshd.port), unique_sleep()
    await sshd.pair(project, port=network.port)
    offer(project, project.root)
    slow = sshd.home / ".local/bin/npm"
    slow.write_text(f"#!/bin/sh\nexec {nap}\n")
    slow.chmod(0o755)
    (sshd.home / ".profile").write_text(f"PATH=~/.local/bin:{project.env['PATH']}")
    await enter(project)
    installing = asyncio.create_task(project.call("server.install", ids=["mine"]))
    await until(lambda: running(nap))
    network.cut()
    result = await installing
    assert (result.reason, result.data["outcome"]) == ("unavailable", "unknown")
    await until(lambda: not running(nap))
    assert not await has(project)
    network.stop()


async def test_the_http_routes_act_on_the_place_in_the_header(project, sshd):
    offer(project, project.root)
    added = await project.call("account.add", name="ops", role="admin", place=["computer:box"])
    direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))

    def request(route, on, body=None):
        headers = {"Authorization": f"Bearer {added.data['token']}", "Lspgate-On": on}
        with direct.open(urllib.request.Request(url + route, body, headers)) as reply:
            return json.load(reply)

    options = {"cwd": project.root, "env": project.daemon_env(), "stdout": subprocess.PIPE}
    with subprocess.Popen([LSPGATE, "serve", "--http", "127.0.0.1:0"], **options) as entry:
        try:
            url = entry.stdout.readline().decode().split()[-1]
            request("/brain/lsp/install", "computer:box", b'{"command": "mine-ls"}')
            listings = [request("/brain/lsp", on) for on in ("computer:box", "host")]
            assert list(map(is_installed, listings)) == [True, False]
        finally:
            entry.terminate()
