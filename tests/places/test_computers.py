"""Pairing, and who is trusted at the other end."""

import asyncio
import json
import shutil
import subprocess

import pytest

from lspgate.api import Failure
from lspgate.remote.helper import Helper
from support.places import enter
from support.processes import running, unique_sleep
from support.project import until
from support.sshd import Network, Sshd, make_key
from support.toolchain import program


@pytest.fixture
async def start(project, monkeypatch):
    """Starts servers. The user's ~/.ssh is the project's own."""
    monkeypatch.setenv("HOME", str(project.home))
    monkeypatch.delenv("SSH_AUTH_SOCK", raising=False)
    (project.home / ".ssh").mkdir()
    project.on, servers = "computer:box", []

    async def starting(**options):
        servers.append(Sshd(project.root.with_name(f"sshd{len(servers)}"), **options))
        return await servers[-1].start()

    yield starting
    await project.close()
    for server in servers:
        server.stop()


async def refusal(project):
    with pytest.raises(Failure) as caught:
        await enter(project)
    assert caught.value.reason == "not-authorized"
    return caught.value.message


async def test_pair_list_and_unpair(project, start):
    server = await start()
    (server.home / "my src").mkdir()
    paired = await server.pair(project, dir="~/my src")
    listed = subprocess.check_output(["ssh-keygen", "-lf", server.host_key], text=True)
    assert paired.data["fingerprint"] == listed.split()[1]
    assert (await enter(project)).root == f"{server.home}/my src"
    [row] = (await project.call("computer.list")).data["computers"]
    assert (row["name"], row["system"], row["connected"]) == ("box", "posix", True)
    assert len(list(server.home.glob("**/pairings/*"))) == 1
    assert (await project.call("computer.unpair", name="box")).status == "ok"
    assert not list(server.home.glob("**/pairings/*"))
    with pytest.raises(Failure, match="There is no place computer:box"):
        await enter(project)


@pytest.mark.parametrize("frozen", [False, True])
async def test_unpair_waits_for_a_slow_computer_but_not_for_a_frozen_one(project, start, frozen):
    server = await start()
    network = Network(server.port)
    await server.pair(project, port=network.port)
    # A lease that outlasts the test, so that only unpair's own patience can end its wait.
    project.configure("[places]\nlease_seconds = 3600")
    await enter(project)
    network.delay = 0.4
    if frozen:
        network.freeze()
    async with asyncio.timeout(60):
        assert (await project.call("computer.unpair", name="box")).status == "ok"
    assert len(list(server.home.glob("**/pairings/*"))) == frozen
    assert (await project.call("computer.list")).data == {"computers": []}
    network.stop()


async def test_a_pairing_that_cannot_work_is_explained_and_not_kept(project, start):
    server = await start()
    stranger = make_key(project.home / "stranger")
    (project.home / "wrong").write_text(f"* {stranger.with_suffix('.pub').read_text()}")
    (project.home / "empty").write_text("")
    for change, told in [
        ({"dir": "/no/such/$(folder)"}, "/no/such/$(folder) is no folder"),
        ({"identity": str(stranger)}, "refused the login"),
        ({"identity": str(server.known_hosts)}, "is no private key"),
        ({"identity": "absent"}, "No such file"),
        ({"known_hosts": str(project.home / "wrong")}, "not the one in known_hosts"),
        ({"known_hosts": str(project.home / "empty")}, "not the one in known_hosts"),
        ({"address": "-oProxyCommand=x"}, "is no address"),
        ({"address": "127.0.0.1:70000"}, "is no address"),
    ]:
        assert told in (await server.pair(project, **change)).text
    assert (await project.call("computer.list")).data == {"computers": []}


async def test_key_files_may_be_saved_the_windows_way(project, start):
    server = await start()
    for name, file, mark in (
        ("clé 1", server.identity, ""),
        ("hôtes", server.known_hosts, "\ufeff"),
    ):
        project.write({name: mark + file.read_text().replace("\n", "\r\n")})
    assert (await server.pair(project, identity="clé 1", known_hosts="hôtes")).status == "ok"


async def test_a_new_host_is_pinned_and_a_changed_key_refused(project, start):
    server = await start()
    assert (await server.pair(project, known_hosts=None)).status == "ok"
    old = server.known_hosts.read_text()
    server.stop()
    server.host_key = make_key(server.folder / "new")
    await server.start()
    # Not even the user's own known_hosts overrules the pin.
    shutil.copy(server.known_hosts, project.home / ".ssh")
    assert "host key of guest@127.0.0.1" in await refusal(project)
    assert "Accepted" not in (server.folder / "log").read_text()
    (project.home / ".ssh/known_hosts").write_text(old)
    assert (await server.pair(project, known_hosts=None)).reason == "not-authorized"


async def test_the_users_files_are_read_as_ssh_reads_them(project, start):
    server = await start()
    (project.home / ".ssh/config").write_text(
        f"StrictHostKeyChecking yes\nIdentityFile ~/gone\nIdentityFile {server.identity}\n"
    )
    refused = await server.pair(project, identity=None, known_hosts=None)
    assert refused.reason == "not-authorized" and "StrictHostKeyChecking" in refused.text
    (project.home / ".ssh/known_hosts").write_text("cut-off\n" + server.known_hosts.read_text())
    assert (await server.pair(project, identity=None, known_hosts=None)).status == "ok"


async def test_a_clone_with_the_same_keys_is_not_taken_for_the_computer(project, start):
    first, clone = await start(), await start()
    clone.stop()
    clone.host_key, clone.identity, clone.port = first.host_key, first.identity, None
    await clone.start()
    network = Network(first.port)
    await first.pair(project, port=network.port)
    await clone.pair(project, name="other")
    (clone.home / ".profile").write_text("touch ~/launched")
    network.target = clone.port
    assert "is not the computer or user that was paired as box" in await refusal(project)
    assert not (clone.home / "launched").exists()
    network.stop()


async def test_the_users_config_agent_and_jump_host_are_used(project, start):
    jump, server = await start(), await start()
    (project.home / ".ssh/known_hosts").write_text(jump.known_hosts.read_text())
    (project.home / ".ssh/config").write_text(
        f"Host build\n HostName 127.0.0.1\n Port {server.port}\n User guest\n ProxyJump door\n"
        f" RequestTTY force\nHost door\n HostName 127.0.0.1\n Port {jump.port}\n User guest\n"
        f" IdentityFile {jump.identity}\n"
    )
    socket = project.env["SSH_AUTH_SOCK"] = str(project.root.with_name("a"))
    with subprocess.Popen(["ssh-agent", "-D", "-a", socket], stdout=subprocess.PIPE) as agent:
        try:
            agent.stdout.readline()
            project.shell("ssh-add", server.identity)
            paired = await server.pair(project, address="build", identity=None)
            assert paired.status == "ok", paired.text
            del project.env["SSH_AUTH_SOCK"]  # As for a caller over HTTP.
            place = await enter(project)
            assert (await place.run(["cat"], "/", stdin=b"\r\n\x03")).stdout == b"\r\n\x03"
        finally:
            agent.terminate()
    assert "Accepted publickey" in (jump.folder / "log").read_text()


@pytest.mark.parametrize("guard", ["", "case $- in *i*) ;; *) return ;; esac\n"])
async def test_node_is_found_through_a_profile_that_prints_a_banner(project, start, guard):
    server = await start()
    folder = server.home / "nvm bin"
    folder.mkdir()
    (folder / "node").symlink_to(program("node"))
    (server.home / ".profile").write_text(f"printf 'PATH=/oops\\nhi'\n{guard}PATH='{folder}':$PATH")
    project.write({"tool": "#!/usr/bin/env node\nprocess.stdout.write(process.version)"})
    (project.root / "tool").chmod(0o755)
    await server.pair(project)
    place = await enter(project)
    assert await place.which(["node"]) == {"node": f"{folder}/node"}
    version = subprocess.check_output([program("node"), "--version"]).strip()
    assert (await place.run([f"{place.root}/tool"], place.root)).stdout == version


async def test_the_hosts_file_at_the_same_path_is_never_read(project, start):
    theirs = project.root.with_name("theirs")
    theirs.mkdir()
    (theirs / "a.py").write_text("there: int = 1\n")
    project.write({"a.py": "here: int = ''\n", "b.py": "", "lspgate.toml": "broken"})
    await (await start(mounts={project.root: theirs})).pair(project)
    place = await enter(project)
    assert await place.read(f"{project.root}/a.py", 100) == b"there: int = 1\n"
    assert await place.kinds([f"{project.root}/b.py"]) == [None]
    assert (await place.journal(place.root)).files == {f"{project.root}/a.py"}
    assert (await project.call("LspDiagnostics", file_path="a.py")).status == "clean"
    assert (await project.call("LspDiagnostics", file_path="b.py")).reason == "unreadable"


async def test_replacing_or_unpairing_ends_what_runs_there(ended, project, sshd):
    keys = set()
    for change in (lambda: sshd.pair(project), lambda: project.call("computer.unpair", name="box")):
        place, nap = await enter(project), unique_sleep()
        keys.add(place.key)
        await place.spawn(nap.split(), "/")
        await until(lambda nap=nap: running(nap))
        await change()
        assert not running(nap)
        with pytest.raises(Failure, match="removed or replaced"):
            await place.kinds(["/"])
    assert (ended, len(keys)) == (["computer:box"] * 2, 2)


async def test_accounts_see_and_use_only_their_computers(project, sshd):
    added = await project.call("account.add", name="ci", role="user")
    caller = project.caller(token=added.data["token"], workspace=None)
    assert (await project.call("computer.list", caller)).data == {"computers": []}
    assert (await project.call("computer.unpair", caller, name="box")).status == "refused"
    with pytest.raises(Failure, match="may not work on computer:box"):
        await project.kernel.enter(caller)


async def test_a_newer_or_damaged_store_is_refused(project):
    store = project.kernel.folders.state / "computers.json"
    store.write_text(json.dumps({"version": 2, "records": {}}))
    assert "Upgrade lspgate" in (await project.call("computer.list")).text
    store.write_text(json.dumps({"version": 1, "records": {"box": {"dir": 3}}}))
    assert "is damaged" in (await project.call("computer.list")).text
    assert (await project.call("computer.unpair", name="box")).status == "ok"


async def test_a_warm_edit_and_check_makes_two_requests_beside_the_barrier(
    project, sshd, monkeypatch
):
    asked, tell = [], Helper.tell

    def counting(helper, operation, *words, **options):
        asked.append(operation)
        return tell(helper, operation, *words, **options)

    project.write({"it's.py": "a: int = 1\n"})
    await project.call("check", paths=["it's.py"])
    await project.call("check", paths=["it's.py"])
    monkeypatch.setattr(Helper, "tell", counting)
    monkeypatch.setattr("lspgate_local_target.place._FRESH_SECONDS", 60)
    project.write({"it's.py": "a: int = ''\n"})
    assert (await project.call("check", paths=["it's.py"])).status == "problems"
    assert [operation for operation in asked if operation not in ("beat", "sweep")] == [
        "scan",
        "page",
    ]
