"""A scripted server for `.my` files, for the faults that no real server shows on demand.

    server = scripted(project, hold=[PULL])         # see `Script` for all that it can do
    project.write({"a.my": "fine\\nBAD\\n"})
    asking = asyncio.create_task(project.call("LspDiagnostics", file_path="a.my"))
    await server.until(PULL)                        # the request has reached it
    server.set(hold=[])                             # takes effect at once

For several servers, or other settings, make each with `Scripted` and join their `record()`s.
"""

import json
import shutil
import sys
from dataclasses import asdict, dataclass, field, replace

import psutil
import tomlkit

from support import scripted_server
from support.project import until
from support.scripted_server import PULL, PUSH

__all__ = ["PULL", "PUSH", "Scripted", "check", "frame", "is_alive", "lines", "scripted"]


@dataclass
class Script:
    """What the server does. It is read again for every message."""

    mode: str = "pull"
    """`pull`, `push`, `unversioned` (push), or `late` (pull, registered after the first open)."""
    fault: str = "BAD"
    """What makes a line an error."""
    keeps: str | None = None
    """It ignores changes to an open text that holds this."""
    hold: list = field(default_factory=list)
    """Requests, or `PUSH`, whose answers wait until they leave this list."""
    reject: dict = field(default_factory=dict)
    """An error code by method."""
    replies: dict = field(default_factory=dict)
    """A fixed result by method."""
    raw: dict = field(default_factory=dict)
    """By method, text that is written in place of the reply."""
    before: dict = field(default_factory=dict)
    """By method, text that is written ahead of the reply."""
    crash: list = field(default_factory=list)
    """Methods at which it exits."""
    crashes: int = 10**9
    """How many of its launches do so."""
    capabilities: dict = field(default_factory=dict)
    questions: bool = False
    """It serves nothing until its own requests are answered."""
    split: bool = False
    """Frames are written in two pieces, cut inside a character."""
    flood: int = 0
    """Bytes for stderr before each message."""
    stubborn: bool = False
    """It ignores `shutdown`, `exit`, the end of its input and SIGTERM."""
    child: list = field(default_factory=list)
    """A command to start and leave running."""


class Scripted:
    def __init__(self, project, id="script", **script):
        self.id = id
        self.folder = project.home / id
        self.folder.mkdir()
        program = shutil.copy(scripted_server.__file__, self.folder)
        self.command = [sys.executable, "-IS", program]
        self._script = Script()
        self.set(**script)

    def record(self, **keys):
        """Its `[[server]]` table, with these keys added or replaced."""
        record = {"id": self.id, "command": self.command, "extensions": [".my"], "language": "my"}
        return tomlkit.dumps({"server": [record | {"root_markers": ["my.toml"]} | keys]})

    def set(self, **script):
        self._script = replace(self._script, **script)
        draft = self.folder / "draft.json"
        draft.write_text(json.dumps(asdict(self._script)))
        draft.replace(self.folder / "script.json")

    def received(self, *methods):
        """The messages that reached any of its processes, each with that process's `pid`."""
        log = self.folder / "received.jsonl"
        lines = log.read_text().split("\n")[:-1] if log.exists() else []
        return [m for m in map(json.loads, lines) if not methods or m.get("method") in methods]

    async def until(self, method, count=1):
        """Wait until this many messages with the method have reached it, and return the last."""
        return (await until(lambda: self.received(method)[count - 1 :]))[0]

    @property
    def launches(self):
        """The id of each process that was started, oldest first."""
        return [message["pid"] for message in self.received("launch")]

    @property
    def alive(self):
        return [pid for pid in self.launches if is_alive(pid)]


def scripted(project, record=None, limits=None, **script):
    """Make a scripted server the project's whole configuration."""
    server = Scripted(project, **script)
    project.configure(server.record(**record or {}), **limits or {})
    return server


def check(project, name="a.my", **caller):
    """`LspDiagnostics` with these `Caller` fields."""
    return project.call("LspDiagnostics", project.caller(**caller), file_path=name)


def lines(result):
    """Where a complete verdict has findings."""
    assert not result.failed, result.text
    return [found.line for found in result.diagnostics]


def frame(body):
    return f"Content-Length: {len(body.encode())}\r\n\r\n{body}"


def notice(method, **params):
    return frame(json.dumps({"jsonrpc": "2.0", "method": method, "params": params}))


def is_alive(pid):
    try:
        return psutil.Process(pid).status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False
