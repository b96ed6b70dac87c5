"""Finding a test's own processes, whichever place they run in."""

import secrets

import psutil


def unique_sleep():
    """A command that runs for some minutes and that no other test uses."""
    return f"sleep 300.{secrets.randbelow(10**12)}"


def running(command):
    """The live processes with exactly this command line."""
    every = psutil.process_iter(["cmdline"])
    return [process for process in every if process.info["cmdline"] == command.split()]
