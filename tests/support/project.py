"""A workspace with a state folder of its own, and the ways to call lspgate on it."""

import asyncio
import json
import os
import subprocess
import time
from dataclasses import replace
from pathlib import Path

from lspgate.api import Caller
from lspgate.core.folders import find_folders
from lspgate.core.kernel import Kernel
from support.toolchain import LSPGATE, search_path

PATIENCE = 120
"""Seconds. Long enough for a busy machine; tests of a timeout pass their own."""


class Project:
    """`call` runs a host inside the test, which is quick. `cli` goes through a real daemon.

    Only the bundled ty is installed until `use` adds a group of the toolchain.
    """

    def __init__(self, top):
        self.root, self.state, self.home = top / "work", top / "state", top / "home"
        for folder in (self.root, self.state, self.home):
            folder.mkdir(exist_ok=True)
        self.env = {
            "PATH": search_path(),
            "HOME": str(self.home),
            "LANG": "C.UTF-8",
            "LSPGATE_STATE": str(self.state),
            "GIT_CONFIG_SYSTEM": str(Path(__file__).with_name("gitconfig")),
        }
        self.on = "host"
        self.plugins = []
        """Extra plugin objects for the inner host. Add them before the first call."""
        self._kernel = self._ticking = None
        self._has_daemon = False
        self.configure("")

    def use(self, *groups):
        self.env["PATH"] = search_path(*groups)

    def write(self, files):
        """Write text or bytes exactly as given; None deletes the file."""
        for name, content in files.items():
            path = self.root / name
            if content is None:
                path.unlink()
            else:
                path.parent.mkdir(parents=True, exist_ok=True)
                path.write_bytes(content.encode() if isinstance(content, str) else content)

    def configure(self, text, **limits):
        """Replace the user's config.toml."""
        limits = {"first_answer_seconds": PATIENCE, "answer_seconds": PATIENCE, **limits}
        table = "".join(f"{key} = {value}\n" for key, value in limits.items())
        (self.state / "config.toml").write_text(f"{text}\n[limits]\n{table}")

    def git(self, *arguments):
        return self.shell("git", *arguments)

    def commit(self):
        """Commit everything, in a new repository if need be."""
        if not (self.root / ".git").exists():
            self.git("init", "--quiet")
        self.git("add", "--all")
        self.git("commit", "--quiet", "--allow-empty", "--message=work")

    def shell(self, *argv):
        done = subprocess.run(argv, cwd=self.root, env=self.env, capture_output=True, text=True)
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    @property
    def kernel(self):
        if self._kernel is None:
            self._kernel = Kernel(find_folders(str(self.state)), self.plugins)
            self._ticking = asyncio.create_task(self._tick())
        return self._kernel

    def caller(self, **fields):
        root = str(self.root)
        return replace(Caller(None, root, root, self.on, env=dict(self.env)), **fields)

    async def call(self, name, caller=None, /, **params):
        """An action's `Result`. `caller` comes from `self.caller(...)`."""
        return await self.kernel.call(caller or self.caller(), name, params)

    def servers(self, token=None):
        """The inner host's running servers, as `daemon status` lists them."""
        parts = self.kernel.collect("lspgate_status", account=self.kernel.authenticate(token))
        return [server for part in parts for server in part.get("servers", ())]

    def daemon_env(self):
        """The environment for a program that starts a daemon, which the test then stops."""
        self._has_daemon = True
        return {**self.env, "LSPGATE_ON": self.on}

    def cli(self, *argv, **options):
        options = {"cwd": self.root, "env": self.daemon_env(), "text": True, **options}
        options.setdefault("timeout", PATIENCE)
        return subprocess.run([LSPGATE, *argv], capture_output=True, **options)

    def json(self, *argv):
        return json.loads(self.cli("--json", *argv).stdout)

    async def close(self):
        """Stop the inner host and the daemon. The next call starts afresh on the same state."""
        if self._kernel is not None:
            self._ticking.cancel()
            for conversation in self._kernel.conversations.all():
                await self._kernel.end_conversation(conversation.account, conversation.id)
            await self._kernel.notify("lspgate_shutdown")
            self._kernel = None
        if self._has_daemon:
            self.cli("daemon", "stop", cwd=os.sep)

    async def _tick(self):
        while True:
            await asyncio.sleep(0.1)
            self._kernel.collect("lspgate_tick")


async def until(condition, seconds=PATIENCE):
    """Wait for a state that no event announces, such as a foreign process being gone."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, f"still false after {seconds} s"
        await asyncio.sleep(0.02)
    return value
