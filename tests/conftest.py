import functools
import gc
import signal
from contextlib import nullcontext

import pytest
from hypothesis import settings

from lspgate.core import plugins
from lspgate_law import extensions
from support.caps import capped
from support.project import Project

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")

# Imports and collection make a large heap that lives to the end. Searching it again and again for
# garbage is wasted time.
gc.set_threshold(50_000)

# Tests install plugins only for real daemons, so one search serves all inner hosts.
plugins._entries = list(plugins._entries()).copy
extensions.entry_points = functools.cache(extensions.entry_points)


def pytest_collection_finish():
    gc.freeze()


@pytest.hookimpl(wrapper=True)
def pytest_runtest_call(item):
    with capped() if item.get_closest_marker("limit") else nullcontext():
        return (yield)


def pytest_unconfigure():
    gc.freeze()


@pytest.fixture
async def project(tmp_path, tmp_path_factory):
    made = Project(tmp_path.resolve())
    # Go's cache is keyed by content, so sharing it changes no answer.
    made.env["GOCACHE"] = str(tmp_path_factory.getbasetemp() / "go-build")
    yield made
    await made.close()


@pytest.fixture
def interruptible():
    """Programs started in this test get SIGINT, which a shell's background jobs ignore.

    A child inherits that a signal is ignored, but a handler gives way to the default.
    """
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    yield
    signal.signal(signal.SIGINT, before)
