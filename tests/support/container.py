"""A running container for `sandbox add`: real bubblewrap namespaces behind a stand-in engine."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

from support.toolchain import CHECKOUT, TOOLS

_ENGINE = str(Path(__file__).with_name("engine.py"))
_PYTHON = os.path.realpath(sys.executable)


class Container:
    """It is called `box`, has `workspace` at /workspace, and BusyBox's tools as Alpine does."""

    def __init__(self, folder, workspace, path="/usr/bin:/bin"):
        self.folder, self._workspace = folder, workspace
        self.home, self.tools, self.clients = (folder / name for name in ("home", "bin", "clients"))
        for made in (self.home, self.tools, self.clients):
            made.mkdir(parents=True)
        subprocess.run(["busybox", "--install", "-s", self.tools], check=True)
        (self.tools / "ty").symlink_to(Path(sys.executable).with_name("ty"))
        self.path = f"{self.tools}:{path}"
        for engine in ("docker", "podman", "kubectl"):
            line = f'exec "{_PYTHON}" -I -S "{_ENGINE}" {engine} "{folder}" "$@"'
            (self.clients / engine).write_text(f"#!/bin/sh\n{line}\n")
            (self.clients / engine).chmod(0o755)

    def start(self):
        (self.folder / "box.sock").unlink(missing_ok=True)
        system = ("/usr", "/bin", "/lib", "/lib64", "/etc")
        shown = (*system, sys.base_prefix, sys.prefix, CHECKOUT, TOOLS)
        self._process = subprocess.Popen(
            [
                *(shutil.which("bwrap"), "--unshare-user", "--unshare-pid", "--die-with-parent"),
                *("--proc", "/proc", "--dev", "/dev", "--tmpfs", "/tmp"),
                *(word for path in shown for word in ("--ro-bind-try", path, path)),
                *("--bind", self.folder, self.folder, "--bind", self._workspace, "/workspace"),
                *(_PYTHON, "-I", "-S", _ENGINE, "serve", self.folder),
            ],
            env={"PATH": self.path, "HOME": str(self.home)},
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
        )
        assert self._process.stdout.readline() == b"ready\n"
        return self

    def stop(self):
        self._process.kill()
        self._process.communicate()

    async def attach(self, project, name="box", **changes):
        caller = project.caller(env={**project.env, "PATH": str(self.clients)})
        return await project.call(
            "sandbox.add", caller, name=name, **{"container": "box"} | changes
        )
