"""Installing for real. Most packages are npm tarballs made here, around a scripted server."""

import asyncio
import json
import os
import shutil
import zipfile

import pytest

from lspgate_servers.catalog.records import built_in
from support.installs import (
    Packaged,
    install,
    installed,
    put_on_path,
    reach_registries,
    row,
    stalling_npm,
)
from support.languages import TS5, errors, status
from support.places import placed
from support.project import until
from support.scripted import check, is_alive, lines
from support.sshd import Network
from support.toolchain import LSPGATE, folders, program
from support.verified import narrow_path


@pytest.mark.parametrize("id", ["typescript-language-server", "typescript"])
async def test_either_typescript_server_finds_2322_with_none_in_the_project(project, id):
    project.write({"tsconfig.json": TS5.manifest[1], "a.ts": TS5.bad})
    reach_registries(project)
    narrow_path(project, "node", "npm", "rm", "sh")
    missing = await check(project, "a.ts")
    assert missing.reason == "no-server-installed"
    assert "`lspgate server install typescript-language-server`" in missing.text
    await installed(project, id)
    assert [found.code for found in errors(await check(project, "a.ts"))] == ["2322"]


@pytest.mark.extended
@pytest.mark.parametrize("id", [r.id for r in built_in().values() if r.install.packages])
async def test_each_pinned_install_is_proved(project, id):
    reach_registries(project)
    await installed(project, id)
    assert (await project.call("server.uninstall", ids=[id])).status == "ok"


@pytest.mark.parametrize(("own", "server"), [("base", TS5.server), ("typescript7", "typescript")])
async def test_the_projects_typescript_chooses_the_server(project, own, server):
    project.use("base", "typescript7")
    project.write({"tsconfig.json": TS5.manifest[1], "a.ts": TS5.bad})
    (project.root / "node_modules").symlink_to(os.path.dirname(folders(own)[0]))
    assert [found.code for found in errors(await check(project, "a.ts"))] == ["2322"]
    assert [running["id"] for running in project.servers()] == [server]


@pytest.mark.parametrize("kind", ["host", "sandbox", "computer"])
async def test_install_use_and_uninstall(project, kind):
    server = Packaged(project)
    if kind == "sandbox":  # It cannot see the scripted server's folder, but it sees ty.
        ty = os.path.join(os.path.dirname(LSPGATE), "ty")
        wrapper = f"#!/bin/sh\nexec {ty} server\n"
        server.publish("1.0.1", wrapper, extensions=[".py"], language="python")
        project.write({"a.py": 'fine = 1\nx: int = "one"\n'})
    name = "a.py" if kind == "sandbox" else "a.my"
    async with placed(project, kind):
        on = " --on computer:box" * (kind == "computer")
        assert f"`lspgate server install my{on}`" in (await check(project, name)).text
        told = []
        assert (await install(project, "my-ls", progress=told.append)).status == "ok"
        assert "with npm" in told[0] and told[-1] == "Checking that my starts…"
        assert bool(server.builds) == (kind != "computer")
        assert lines(await check(project, name)) == [2]
        now = await row(project)
        assert now["installed"] and now["managed"] and now["running"]

        result = await project.call("server.uninstall", ids=["my"])
        assert result.data["servers"] == [{"id": "my", "outcome": "uninstalled"}]
        assert not project.servers() and not server.alive
        assert not os.path.lexists(now["executable"]) and not server.home.exists()
        assert (await check(project, name)).reason == "no-server-installed"


async def test_an_installer_that_makes_its_folder_and_fails_leaves_nothing_that_counts(project):
    server = Packaged(project)
    script = f'#!/bin/sh\n{program("npm")} "$@"\necho "ENOSPC: the disk is full" >&2\nexit 7\n'
    npm = put_on_path(project, "npm", script)
    result = await install(project)
    assert (result.reason, result.data["outcome"]) == ("install-failed", "failed")
    assert "ENOSPC: the disk is full" in result.text
    assert not server.builds and not (await row(project))["installed"]
    npm.unlink()
    await installed(project)
    assert lines(await check(project)) == [2]


async def test_an_upgrade_replaces_the_old_install_only_after_a_handshake(project):
    server = Packaged(project)
    await installed(project)
    assert lines(await check(project)) == [2]
    old, [running] = server.builds, server.alive
    assert (await installed(project)).data["servers"][0]["outcome"] == "unchanged"

    server.publish("2.0.0", "#!/bin/sh\necho needs a newer libc >&2\nexit 1\n")
    result = await install(project)
    assert result.reason == "install-failed" and "needs a newer libc" in result.text
    assert server.builds == old and is_alive(running)

    server.publish("3.0.0")
    await installed(project)
    assert len(server.builds) == 1 and server.builds != old and not is_alive(running)
    assert lines(await check(project)) == [2]


async def test_a_build_that_starts_but_calls_a_fault_clean_does_not_count(project):
    server = Packaged(project)
    server.publish("1.0.0", samples=[{"file": "a.my", "good": "fine", "fault": "unseen"}])
    result = await install(project)
    assert result.reason == "install-failed" and "calls the file clean" in result.text
    assert not server.builds
    server.publish("1.0.0", samples=[{"file": "a.my", "good": "fine", "fault": "BAD"}])
    assert "It found a planted error" in (await installed(project)).text


async def test_a_damaged_install_is_repaired_and_a_newer_format_is_refused(project):
    server = Packaged(project)
    await installed(project)
    shutil.rmtree(server.home / server.builds[0] / "node_modules/my-ls")
    assert (await installed(project)).data["servers"][0]["outcome"] == "installed"
    assert len(server.builds) == 1 and lines(await check(project)) == [2]
    for damage in ("", "[]", '{"format": 1, "build": "..", "packages": []}'):
        (server.home / "installed.json").write_text(damage)
        assert not (await row(project))["installed"]
    (server.home / "installed.json").write_text('{"format": 3}')
    assert "newer lspgate" in (await install(project)).text


async def test_two_installs_at_once_build_once(project):
    server = Packaged(project)
    results = await asyncio.gather(installed(project), installed(project))
    assert {r.data["servers"][0]["outcome"] for r in results} == {"installed", "unchanged"}
    assert len(server.builds) == 1


async def test_two_daemons_that_install_at_once_leave_one_working_build(project):
    server = Packaged(project)
    starts, let_go = stalling_npm(project)
    inner = asyncio.create_task(installed(project))
    outer = asyncio.create_task(asyncio.to_thread(project.cli, "server", "install", "my"))
    await until(lambda: len(starts()) == 2)
    let_go()
    await inner
    assert (await outer).returncode == 0
    assert len(server.builds) == 1 and lines(await check(project)) == [2]


async def test_a_cancelled_install_ends_its_installer_and_leaves_nothing(project):
    server = Packaged(project)
    starts, _ = stalling_npm(project)
    installing = asyncio.create_task(install(project))
    [pid] = await until(starts)
    installing.cancel()
    await until(lambda: not is_alive(int(pid)) and not server.builds)
    assert (await install(project, timeout=0.2)).reason == "install-failed"
    assert not server.builds and not (await row(project))["installed"]


async def test_an_install_cut_off_halfway_has_an_unknown_outcome(project):
    Packaged(project)
    starts, _ = stalling_npm(project)
    async with placed(project, "computer") as machine:
        network = Network(machine.port)
        assert (await machine.pair(project, name="far", port=network.port)).status == "ok"
        project.on = "computer:far"
        installing = asyncio.create_task(install(project))
        await until(starts)
        network.cut()
        result = await installing
        assert not (await row(project))["installed"]
        network.stop()
    assert (result.reason, result.data["outcome"]) == ("unavailable", "unknown")
    assert len(starts()) == 1


async def test_the_users_own_program_wins_and_is_never_removed(project):
    server = Packaged(project)
    own = put_on_path(project, "my-ls", server.wrapper)
    assert f"Your own {own} comes first" in (await installed(project)).text
    assert (await row(project))["executable"] == str(own)
    (server.home / server.builds[0] / "link").symlink_to(own.parent)
    for outcome in ("uninstalled", "unchanged"):
        result = await project.call("server.uninstall", ids=["my"])
        assert result.data["servers"][0]["outcome"] == outcome
        assert own.exists() and lines(await check(project)) == [2]


async def test_once_node_is_gone_the_answer_leads_to_the_install(project):
    Packaged(project)
    await installed(project)
    narrow_path(project)
    told = "node, which my needs, is not installed on host. Run `lspgate server install my`."
    assert told in (await check(project)).text


async def test_only_installers_get_network_settings(project):
    server, seen = Packaged(project), project.home / "seen"
    put_on_path(project, "npm", f'#!/bin/sh\nenv > {seen}.npm\nexec {program("npm")} "$@"\n')
    server.publish("2.0.0", server.wrapper.replace("exec", f"env > {seen}.server; exec"))
    passed = {"no_proxy": "*", "PIP_INDEX_URL": "file:///index", "npm_config_offline": "true"}
    project.env |= {**passed, "CLOUD_SECRET": "x", "npm_config_global": "true"}
    await installed(project)
    for program_name, expected in (("npm", set(passed)), ("server", set())):
        text = seen.with_suffix(f".{program_name}").read_text()
        names = {line.partition("=")[0] for line in text.splitlines()}
        assert names & {*passed, "CLOUD_SECRET", "npm_config_global"} == expected


@pytest.mark.parametrize(
    ("name", "reason", "words"),
    [
        ("rust-analyzer", "toolchain-only", "rustup component add"),
        ("pyrigt", "not-in-catalog", "Did you mean pyright"),
        ("python", "not-in-catalog", "ty"),
        ("pyright; touch x", "not-in-catalog", "server list"),
        ("../..", "not-in-catalog", "server list"),
    ],
)
async def test_a_bad_name_is_refused_before_anything_is_installed(project, name, reason, words):
    server = Packaged(project)
    for verb in ("install", "uninstall"):
        result = await project.call(f"server.{verb}", ids=["my", name])
        assert result.reason == reason and words in result.text
    assert not server.home.exists()


async def test_pip_installs_a_server_into_a_virtualenv_of_its_own(project):
    server = Packaged(project)
    wheel = server.folder / "my_ls-1.0-py3-none-any.whl"
    with zipfile.ZipFile(wheel, "w") as archive:
        main = f"import os\ndef main(): os.execv({server.command[0]!r}, {server.command!r})\n"
        archive.writestr("my_ls.py", main)
        for name, text in {
            "METADATA": "Metadata-Version: 2.1\nName: my-ls\nVersion: 1.0\n",
            "WHEEL": "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n",
            "entry_points.txt": "[console_scripts]\nmy-ls = my_ls:main\n",
            "RECORD": "",
        }.items():
            archive.writestr(f"my_ls-1.0.dist-info/{name}", text)
    server.publish("1.0.0", install={"pip": [str(wheel)]})
    await installed(project)
    assert lines(await check(project)) == [2]


@pytest.mark.extended
async def test_go_installs_a_server_from_a_module_proxy(project):
    server = Packaged(project)
    project.use("go")
    module, proxy = "example.test/my-ls", project.home / "proxy"
    argv = ", ".join(map(json.dumps, server.command))
    main = f"func main() {{ a := []string{{{argv}}}; syscall.Exec(a[0], a, nil) }}"
    (versions := proxy / module / "@v").mkdir(parents=True)
    (versions / "list").write_text("v1.0.0\n")
    (versions / "v1.0.0.info").write_text('{"Version": "v1.0.0"}')
    (versions / "v1.0.0.mod").write_text(f"module {module}\n")
    with zipfile.ZipFile(versions / "v1.0.0.zip", "w") as archive:
        archive.writestr(f"{module}@v1.0.0/main.go", f'package main\nimport "syscall"\n{main}\n')
    project.env |= {"GOPROXY": proxy.as_uri(), "GOSUMDB": "off", "GOFLAGS": "-modcacherw"}
    server.publish("1.0.0", install={"go": [f"{module}@v1.0.0"]})
    await installed(project)
    assert lines(await check(project)) == [2]


async def test_auto_install_is_off_by_default_and_only_the_user_turns_it_on(project):
    server = Packaged(project)
    project.write({"lspgate.toml": "auto_install = true\n"})
    await project.call("trust")
    assert (await check(project)).reason == "no-server-installed"

    server.publish("1.0.0", settings="auto_install = true")
    account = await project.call("account.add", name="u", role="user", root=[str(project.root)])
    assert (await check(project, token=account.data["token"])).reason == "no-server-installed"
    assert (await install(project, token=account.data["token"])).reason == "not-authorized"
    await project.call("doctor")
    assert not server.home.exists()
    assert await asyncio.gather(*(status(project, "a.my") for _ in range(3))) == ["problems"] * 3
    assert len(server.builds) == 1


async def test_a_slow_auto_install_goes_on_and_a_failed_one_waits_for_a_reload(project):
    server = Packaged(project)
    server.publish("1.0.0", "#!/bin/sh\necho broken >&2\n", settings="auto_install = true")
    starts, let_go = stalling_npm(project)
    assert "still being installed" in (await check(project, timeout=0.1)).text
    let_go()
    for _ in range(2):
        result = await check(project)
        assert result.reason == "no-server-installed" and "broken" in result.text
    assert len(starts()) == 1
    server.publish("2.0.0", settings="auto_install = true")
    await project.call("server.reload")
    assert lines(await check(project)) == [2]
