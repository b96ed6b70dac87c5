import json
import sys
import tempfile
from pathlib import Path

import pytest

from support.machines import Native, Wine


@pytest.fixture(scope="session")
def native(tmp_path_factory):
    made = Native(tmp_path_factory.mktemp("native"))
    yield made
    Shop(made).cli("daemon", "stop")


@pytest.fixture(scope="session")
def wine(tmp_path_factory):
    made = Wine(tmp_path_factory.mktemp("wine"))
    made.start()
    try:
        made.install()
        yield made
    finally:
        made.stop()


@pytest.fixture(params=["native", "wine"] if sys.platform == "linux" else ["native"])
def machine(request):
    return request.getfixturevalue(request.param)


@pytest.fixture
def shop(machine):
    return Shop(machine)


class Shop:
    """A new workspace on a machine. All share its daemon, which is slow to start in Wine."""

    def __init__(self, machine):
        self.machine = machine
        top = Path(tempfile.mkdtemp(dir=machine.drive))
        self.root, self.state = top / "My shop é", machine.drive / "the state"
        for folder in (self.root, self.state):
            folder.mkdir(exist_ok=True)
        limits = "first_answer_seconds = 100\nanswer_seconds = 100\n"
        (self.state / "config.toml").write_text(f"[limits]\n{limits}")
        self.where = {"cwd": self.root, "env": {"LSPGATE_STATE": machine.spell(self.state)}}

    def write(self, files):
        for name, text in files.items():
            (self.root / name).parent.mkdir(parents=True, exist_ok=True)
            (self.root / name).write_bytes(text.encode())

    def read(self, name):
        return (self.root / name).read_bytes().decode()

    def open(self, *arguments):
        return self.machine.open(self.machine.program("lspgate"), *arguments, **self.where)

    def cli(self, *arguments, stdin=""):
        lspgate = self.machine.program("lspgate")
        return self.machine.run(lspgate, *arguments, stdin=stdin, **self.where)

    def json(self, *arguments):
        done = self.cli("--json", *arguments)
        assert done.stdout, done.stderr
        return json.loads(done.stdout)

    def python(self, source, *arguments):
        """What a script prints, as JSON."""
        (script := self.root.with_name("script.py")).write_bytes(source.encode())
        python = self.machine.program("python")
        done = self.machine.run(python, self.machine.spell(script), *arguments, **self.where)
        assert done.returncode == 0, done.stdout + done.stderr
        return json.loads(done.stdout)
