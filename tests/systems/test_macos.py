"""The parts of macOS's way that any POSIX system can run."""

import os
import sys

import pytest

from lspgate.system import daemons
from lspgate.system.paths import as_stored
from support.project import until

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="They are POSIX calls.")

DAEMON = """
import os, sys
from lspgate.system.daemons import detach
sys.platform = "darwin"
print("loaded", flush=True)
detach(int(sys.argv[1]), int(sys.argv[2]))
print(os.getpid(), os.get_inheritable(int(sys.argv[2])), flush=True)
"""


async def test_the_daemon_starts_afresh_after_its_fork(tmp_path, monkeypatch):
    (tmp_path / "on_macos.py").write_text(DAEMON)
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    log, lock = tmp_path / "log", tmp_path / "lock"
    with open(os.devnull) as listener, lock.open("w") as held:
        assert daemons.start("on_macos", [], str(log), listener.fileno(), held.fileno()) == 0
    await until(lambda: "False" in log.read_text())
    assert log.read_text().split() == ["loaded", "loaded", lock.read_text(), "False"]


def test_the_c_library_spells_the_part_of_a_path_that_exists(tmp_path):
    (tmp_path / "private").mkdir()
    (tmp_path / "link").symlink_to("private")
    assert as_stored(f"{tmp_path}/link/é/new.py") == f"{tmp_path.resolve()}/private/é/new.py"
