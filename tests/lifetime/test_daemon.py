"""The real daemon: nothing outlives it, and it outlives nothing that needs it."""

import os
import resource
import signal
import subprocess
import sys
from pathlib import Path

import psutil
import pytest

from lspgate.client.launch import Address
from lspgate.system import sockets
from lspgate.system.locks import try_lock
from support.languages import TS5
from support.processes import running, unique_sleep
from support.project import until
from support.scripted import PULL, Scripted, is_alive, scripted
from support.toolchain import LSPGATE


@pytest.mark.parametrize("how", ["stop", "SIGTERM", "SIGKILL"])
async def test_no_descendant_outlives_the_daemon(project, how):
    sleep = unique_sleep()
    server = Scripted(project, stubborn=True, child=["sh", "-c", f"(setsid {sleep} &); sleep 300"])
    project.use("base")
    project.configure(server.record())
    project.write(dict([TS5.manifest]) | {"a.ts": TS5.bad, "a.my": "BAD\n"})
    found = project.json("check", "a.ts", "a.my")["diagnostics"]
    assert {diagnostic["code"] for diagnostic in found} == {"2322", "E1"}
    daemon = psutil.Process(project.json("daemon", "status")["pid"])
    tree = [daemon, *daemon.children(recursive=True), *await until(lambda: running(sleep))]
    assert any("tsserver.js" in " ".join(process.cmdline()) for process in tree)
    if how == "stop":
        assert project.cli("daemon", "stop").returncode == 0
    else:
        daemon.send_signal(getattr(signal, how))
        await until(lambda: not is_alive(daemon.pid))
    await until(lambda: not any(is_alive(process.pid) for process in tree), 5)


async def test_interrupting_a_command_cancels_its_request(project, interruptible):
    server = scripted(project, hold=[PULL])
    project.write({"a.my": "BAD\n"})
    argv, env = [LSPGATE, "check", "a.my"], project.daemon_env()
    with subprocess.Popen(argv, cwd=project.root, env=env) as command:
        request = await server.until(PULL)
        command.send_signal(signal.SIGINT)
    assert command.returncode == 130
    assert (await server.until("$/cancelRequest"))["params"] == {"id": request["id"]}


async def test_the_daemon_follows_its_last_server(project):
    server = scripted(project, limits={"idle_seconds": 1})
    project.write({"a.my": "BAD\n"})
    assert project.cli("check", "a.my").returncode == 1
    daemon = psutil.Process(server.launches[0]).ppid()
    await until(lambda: not is_alive(daemon))
    assert not server.alive


def test_a_huge_ignored_tree_under_a_low_limit_of_descriptors(project):
    for n in range(20_000):
        os.makedirs(project.root / f"node_modules/p{n % 200}/d{n}")
    project.write({".gitignore": "node_modules\n", "a.py": 'x: int = "one"\n'})

    def few_descriptors():
        resource.setrlimit(resource.RLIMIT_NOFILE, (256, 256))

    assert project.cli("check", "a.py", preexec_fn=few_descriptors).returncode == 1
    descriptors = Path(f"/proc/{project.json('daemon', 'status')['pid']}/fdinfo").iterdir()
    watches = sum(info.read_text().count("inotify wd:") for info in descriptors if info.exists())
    assert 0 < watches < 10


def test_a_client_from_before_an_upgrade_can_start_the_daemon(project):
    address = Address(str(project.state))
    address.secure_folder()
    env, listener = project.daemon_env(), sockets.listen(address.socket)
    held = listener, try_lock(address.lock)
    argv = [sys.executable, "-P", "-m", "lspgate.daemon", *map(str, held)]
    subprocess.run([*argv, address.log, address.state], pass_fds=held, env=env, check=True)
    for descriptor in held:
        os.close(descriptor)
    assert str(project.json("daemon", "status")["pid"]) == Path(address.lock).read_text()
