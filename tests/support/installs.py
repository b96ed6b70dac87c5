"""A server that comes only from an install, and the ways to ask for one."""

import io
import json
import os
import shlex
import subprocess
import sys
import tarfile

from support.scripted import Scripted
from support.toolchain import CHECKOUT, program


class Packaged(Scripted):
    """The server `my`, whose program `my-ls` comes only from an install."""

    def __init__(self, project, **script):
        super().__init__(project, "my", **script)
        self.project = project
        self.home = project.state / "data/servers/my"
        self.wrapper = f"#!/bin/sh\nexec {shlex.join(self.command)}\n"
        project.write({"a.my": "fine\nBAD\n"})
        self.publish("1.0.0")

    def publish(self, version, wrapper=None, settings="", **keys):
        manifest = {"name": "my-ls", "version": version, "bin": {"my-ls": "run"}}
        tarball = self.folder / f"my-{version}.tgz"
        with tarfile.open(tarball, "w:gz") as archive:
            files = {"package.json": json.dumps(manifest), "run": wrapper or self.wrapper}
            for name, text in files.items():
                entry = tarfile.TarInfo(f"package/{name}")
                entry.size, entry.mode = len(text.encode()), 0o755
                archive.addfile(entry, io.BytesIO(text.encode()))
        keys = {"command": ["my-ls"], "install": {"npm": [str(tarball)]}, **keys}
        self.project.configure(f"{settings}\n{self.record(**keys)}")

    @property
    def builds(self):
        return sorted(path.name for path in self.home.glob("*") if path.is_dir())


def put_on_path(project, name, script):
    folder = project.home / "own bin"
    folder.mkdir(exist_ok=True)
    (folder / name).write_text(script)
    (folder / name).chmod(0o755)
    project.env["PATH"] = f"{folder}:{project.env['PATH']}"
    return folder / name


def stalling_npm(project):
    """An npm that tells of each start, and waits to be let go."""
    starts, go = project.home / "starts", project.home / "go"
    wait = f"echo $$ >> {starts}; until [ -e {go} ]; do sleep 0.05; done"
    put_on_path(project, "npm", f'#!/bin/sh\n{wait}\nexec {program("npm")} "$@"\n')
    return lambda: starts.read_text().split() if starts.exists() else [], go.touch


def install_wheel(top):
    """lspgate as uv installs it, with no pip and none of the tools for development."""

    def uv(*arguments):
        subprocess.run([sys.executable, "-m", "uv", "--quiet", *arguments], check=True)

    uv("build", "--wheel", "--out-dir", top, CHECKOUT)
    uv("venv", "--python", sys.executable, top / "venv")
    uv("pip", "install", "--python", top / "venv/bin/python", *top.glob("*.whl"))
    return top / "venv"


def reach_registries(project):
    """With the developer's own settings, which the test's empty home would hide."""
    own = {name: value for name, value in os.environ.items() if not name.startswith("LSPGATE")}
    project.env = {**own, **project.env, "HOME": os.path.expanduser("~")}


def install(project, id="my", **caller):
    return project.call("server.install", project.caller(**caller), ids=[id])


async def row(project, id="my"):
    listed = await project.call("server.list")
    assert listed.status == "ok", listed.text
    return next(row for row in listed.data["servers"] if row["id"] == id)


async def installed(project, id="my"):
    result = await install(project, id)
    assert result.status == "ok", result.text
    return result
