"""A cap on memory and CPU time, which the programs that are started meanwhile inherit."""

import resource
import signal
from contextlib import contextmanager

import psutil
import pytest


@contextmanager
def capped(size=2**30, seconds=20):
    """Beyond what this process has used so far. CPU time does not depend on the machine's load."""
    me, overruns = psutil.Process(), []

    def overrun(*_):
        overruns.append(True)
        pytest.fail(f"over {seconds} s of CPU time")

    caps = {
        resource.RLIMIT_DATA: me.memory_info().data + size,
        resource.RLIMIT_CPU: int(sum(me.cpu_times()[:2])) + seconds,
    }
    before = {kind: resource.getrlimit(kind) for kind in caps}
    handler = signal.signal(signal.SIGXCPU, overrun)
    try:
        for kind, cap in caps.items():
            resource.setrlimit(kind, (cap, before[kind][1]))
        yield
    finally:
        for kind, limits in before.items():
            resource.setrlimit(kind, limits)
        signal.signal(signal.SIGXCPU, handler)
    assert not overruns, "a background task ran over the CPU time"
