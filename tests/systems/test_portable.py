"""What can be told of the other systems without running on them."""

import sys

import pytest

from support.machines import run, wheels_for
from support.toolchain import CHECKOUT, program

pytestmark = pytest.mark.extended


@pytest.mark.parametrize("python", ["3.11", "3.14"])
@pytest.mark.parametrize("platform", ["aarch64-apple-darwin", "x86_64-pc-windows-msvc"])
def test_every_dependency_has_a_wheel(platform, python):
    assert any(pin.startswith("ty==") for pin in wheels_for(platform, python))


@pytest.mark.timeout(900)
@pytest.mark.parametrize("platform", ["darwin", "win32"])
def test_the_types_hold(platform):
    # The benchmarks and scripts are for POSIX.
    shipped = ["paths", "host", "managed", "local_target", "plugins"]
    cache = ("--cache-dir", f".mypy_cache/{platform}")
    run(sys.executable, "-m", "mypy", "--platform", platform, *cache, *shipped, cwd=CHECKOUT)


def test_the_workflow_is_sound():
    run(program("actionlint", "actionlint"), *CHECKOUT.glob(".github/workflows/*.yml"))
