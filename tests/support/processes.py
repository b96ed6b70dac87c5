"""Finding a test's own processes, whichever place they run in."""

import secrets
from contextlib import suppress

import psutil


def unique_sleep():
    """A command that runs for some minutes and that no other test uses."""
    return f"sleep 300.{secrets.randbelow(10**12)}"


def running(command):
    """The live processes with exactly this command line."""
    # Tests poll this, and psutil is slow to read every command line.
    wanted, found = "".join(f"{word}\0" for word in command.split()).encode(), []
    for pid in psutil.pids():
        with suppress(OSError, psutil.Error), open(f"/proc/{pid}/cmdline", "rb", 0) as line:
            if line.read(len(wanted) + 1) == wanted:
                found.append(psutil.Process(pid))
    return found
