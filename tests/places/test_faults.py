"""A connection that breaks or freezes. Each fails clearly, and leaves no process over there."""

import asyncio
import os
import signal
import subprocess
import sys
from contextlib import suppress

import psutil
import pytest

from lspgate.api import Failure
from support.languages import TY, status
from support.places import enter, placed
from support.processes import running, unique_sleep
from support.project import until
from support.scripted import PULL, Scripted
from support.sshd import Network
from support.toolchain import LSPGATE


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


async def test_a_killed_watchdog_still_leaves_nothing(project, sshd):
    place, nap = await enter(project), unique_sleep()
    process = await place.spawn(nap.split(), "/")
    await until(lambda: running(nap))
    [watchdog] = [
        found
        for found in sshd.processes()
        if is_watchdog(found) and not is_watchdog(found.parent())
    ]
    watchdog.send_signal(signal.SIGKILL)
    with pytest.raises(Failure, match="was lost"):
        await process.wait()
    await until(lambda: not guests(sshd))


def is_watchdog(process):
    try:
        return "watchdog" in process.environ().get("LSPGATE_REMOTE_LEASE", "")
    except psutil.Error:
        return False


def hanging_server(project, settings=""):
    """A server in the workspace that never answers, will not leave, and has a child."""
    nap = unique_sleep()
    server = Scripted(project, hold=[PULL], stubborn=True, child=nap.split())
    server.folder = server.folder.rename(project.root / ".cache")
    server.command = [os.path.realpath(sys.executable), "-IS", ".cache/scripted_server.py"]
    project.configure(f"{settings}\n{server.record()}")
    project.write({"a.my": "BAD\n"})

    def is_gone():
        return not running(nap) and not any(
            found.info["cmdline"] == server.command and is_ours(found)
            for found in psutil.process_iter(["cmdline"])
        )

    def is_ours(process):
        with suppress(psutil.Error, OSError):
            return os.path.samefile(f"/proc/{process.pid}/cwd", project.root)
        return False

    async def is_asked():
        await server.until(PULL)
        assert not is_gone()

    return server, is_asked, is_gone


@pytest.mark.parametrize("fault", ["cut", "freeze"])
async def test_a_request_fails_with_its_connection_and_the_next_one_works(project, network, fault):
    lease = "[places]\nlease_seconds = 6" if fault == "freeze" else ""
    server, is_asked, is_gone = hanging_server(project, lease)
    asking = asyncio.create_task(project.call("LspDiagnostics", file_path="a.my"))
    await is_asked()
    getattr(network, fault)()
    result = await asking
    assert (result.reason, "computer:box was lost" in result.text) == ("unavailable", True)
    await until(is_gone)
    assert len(server.received(PULL)) == 1
    network.thaw()
    server.set(hold=[], stubborn=False)
    assert await status(project, "a.my") == "problems"


@pytest.mark.parametrize("kind", ["sandbox", "container", "computer"])
async def test_revoking_access_ends_a_request_and_its_server(project, kind):
    _, is_asked, is_gone = hanging_server(project)
    async with placed(project, kind):
        rights = {"role": "user", "root": [str(project.root)], "place": [project.on]}
        token = (await project.call("account.add", name="ci", **rights)).data["token"]
        asking = project.call("LspDiagnostics", project.caller(token=token), file_path="a.my")
        asking = asyncio.create_task(asking)
        await is_asked()
        await project.call("account.revoke", name="ci")
        assert is_gone()
        assert (await asking).reason == "not-authorized"


@pytest.mark.parametrize("kind", ["sandbox", "container", "computer"])
async def test_a_killed_daemon_leaves_nothing(project, kind):
    _, is_asked, is_gone = hanging_server(project)
    async with placed(project, kind):
        daemon = project.json("daemon", "status")["pid"]
        options = {"cwd": project.root, "env": project.daemon_env(), "stderr": subprocess.PIPE}
        with subprocess.Popen([LSPGATE, "check", "a.my"], **options) as asking:
            await is_asked()
            os.kill(daemon, signal.SIGKILL)
            assert b"The daemon stopped during this call" in asking.stderr.read()
        assert asking.returncode == 2
        await until(is_gone)


async def test_a_restarted_container_voids_its_servers(project, container):
    project.write({"a.py": TY.good})
    assert await status(project, "a.py") == "clean"
    container.stop()
    project.write({"a.py": TY.bad})
    assert (await project.call("LspDiagnostics", file_path="a.py")).reason == "unavailable"
    container.start()
    assert await status(project, "a.py") == "problems"
