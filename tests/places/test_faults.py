"""A connection that breaks or freezes. Each fails clearly, and leaves no process over there."""

import asyncio
import signal

import psutil
import pytest

from lspgate.api import Failure
from support.places import enter
from support.processes import running, unique_sleep
from support.project import until
from support.sshd import Network


@pytest.fixture
async def network(project, sshd):
    made = Network(sshd.port)
    await sshd.pair(project, port=made.port)
    yield made
    made.stop()


async def stubborn(place):
    """A pending command that ignores every hint, and notes each of its starts."""
    nap = unique_sleep()
    text = f"echo >> starts; trap '' TERM HUP; setsid {nap} & exec env -i {nap}"
    pending = asyncio.create_task(place.run(["sh", "-c", text], place.root))
    await until(lambda: len(running(nap)) == 2)
    await place.kinds(["/"])
    return nap, pending


def guests(sshd):
    """What still runs on the computer, but for the server itself."""
    return [name for name in sshd.programs() if name not in ("sshd", "bwrap")]


async def test_a_cut_connection_fails_what_is_pending_and_replays_nothing(project, sshd, network):
    place = await enter(project)
    nap, pending = await stubborn(place)
    network.cut()
    for work in (pending, place.kinds(["/"]), place.spawn(["true"], "/")):
        with pytest.raises(Failure, match="computer:box was lost") as caught:
            await work
        assert caught.value.reason == "unavailable"
    await until(lambda: not running(nap) and not guests(sshd))
    assert await (await enter(project)).read(f"{place.root}/starts", 9) == b"\n"


async def test_a_frozen_connection_is_given_up_at_both_ends(project, sshd, network):
    project.configure("[places]\nlease_seconds = 6")
    place = await enter(project)
    nap, pending = await stubborn(place)
    process = await place.spawn(["cat"], "/")
    network.freeze()
    for work in (place.read(f"{place.root}/starts", 9), pending, process.wait()):
        with pytest.raises(Failure, match="computer:box was lost: no answer for 3 s"):
            await work
    # Nothing gets through, so only the lease can end them.
    await until(lambda: not running(nap) and not guests(sshd))
    network.thaw()
    assert await process.close()


async def test_a_close_is_not_confirmed_while_the_computer_is_away(project, sshd, network):
    process = await (await enter(project)).spawn(["cat"], "/")
    network.stop()
    with pytest.raises(Failure):
        await process.wait()
    assert not await process.close()
    with pytest.raises(Failure, match="cannot be reached"):
        await enter(project)


async def test_a_killed_keeper_still_leaves_nothing(project, sshd):
    place, nap = await enter(project), unique_sleep()
    process = await place.spawn(nap.split(), "/")
    await until(lambda: running(nap))
    [keeper] = [
        found for found in sshd.processes() if is_keeper(found) and not is_keeper(found.parent())
    ]
    keeper.send_signal(signal.SIGKILL)
    with pytest.raises(Failure, match="was lost"):
        await process.wait()
    await until(lambda: not guests(sshd))


def is_keeper(process):
    try:
        return "keeper" in process.environ().get("LSPGATE_REMOTE_LEASE", "")
    except psutil.Error:
        return False
