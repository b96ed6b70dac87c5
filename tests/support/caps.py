"""A cap on memory, which the programs that are started meanwhile inherit, and on CPU time."""

import resource
import signal
from contextlib import contextmanager

import psutil
import pytest


@contextmanager
def capped(size=2**30, seconds=20):
    """Beyond what this process has used so far. CPU time does not depend on the machine's load."""
    before, overruns = resource.getrlimit(resource.RLIMIT_DATA), []

    def overrun(*_):
        overruns.append(True)
        pytest.fail(f"over {seconds} s of CPU time")

    handler = signal.signal(signal.SIGPROF, overrun)
    try:
        cap = psutil.Process().memory_info().data + size
        resource.setrlimit(resource.RLIMIT_DATA, (cap, before[1]))
        signal.setitimer(signal.ITIMER_PROF, seconds)
        yield
    finally:
        signal.setitimer(signal.ITIMER_PROF, 0)
        resource.setrlimit(resource.RLIMIT_DATA, before)
        signal.signal(signal.SIGPROF, handler)
    assert not overruns, "a background task ran over the CPU time"
