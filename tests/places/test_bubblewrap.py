"""What `--on sandbox` shows of the host, and what it keeps from the guest."""

import os
import socket
import sys

import pytest

from lspgate.api import Failure
from support.toolchain import program


async def enter(project, **fields):
    return (await project.kernel.enter(project.caller(on="sandbox", **fields))).place


async def sh(place, text):
    done = await place.run(["sh", "-c", text], place.root)
    return (done.stdout + done.stderr).decode()


async def test_home_keys_and_neighbours_are_not_there(project):
    secrets = [project.home / ".ssh/id", project.home / ".local/share/a", project.root.parent / "b"]
    for path in [*secrets, project.home / ".local/bin/tool"]:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text("secret")
    folders = [project.home / ".local/bin", project.home, project.root.parent, project.env["PATH"]]
    project.env["PATH"] = os.pathsep.join(map(str, folders))
    place = await enter(project)
    hidden = [*secrets, project.state / "state", project.state / "config.toml", "/etc/shadow"]
    assert await place.kinds(list(map(str, hidden))) == [None] * len(hidden)
    assert await place.which(["tool"]) == {"tool": f"{project.home}/.local/bin/tool"}


async def test_state_inside_the_workspace_is_covered(project):
    await project.call("account.add", name="ci", role="user")
    place = await enter(project, workspace=str(project.root.parent))
    assert await sh(place, "ls -A state/state; ls -d work") == "work\n"


async def test_a_link_never_reaches_the_hosts_file(project):
    secret = project.home / "secret.py"
    secret.write_text("host")
    (project.root / "link.py").symlink_to(secret)
    (project.root / "node_modules").symlink_to(project.home)
    project.write({".venv/pyvenv.cfg": "", ".venv/bin/activate": ""})
    (project.root / ".venv/bin/python").symlink_to(secret)
    project.env["PATH"] = f"{project.root}/.venv/bin:{project.env['PATH']}"
    place = await enter(project)
    for path in ("/workspace/link.py", "/workspace/node_modules/secret.py", str(secret)):
        with pytest.raises(Failure, match="does not exist"):
            await place.read(path, 100)


async def test_there_is_no_network(project):
    with socket.create_server(("127.0.0.1", 0)) as server:
        dial = f"import socket; socket.create_connection({server.getsockname()})"
        python = os.path.realpath(sys.executable)
        done = await (await enter(project)).run([python, "-c", dial], "/")
    assert b"ConnectionRefusedError" in done.stderr


async def test_only_the_workspace_and_a_private_cache_keep_writes(project):
    project.commit()
    place = await enter(project)
    servers = f"{place.data_folder}/servers"
    for folder in ("/usr", "/", servers, os.path.dirname(program("node")), "/workspace/.git"):
        assert "Read-only file system" in await sh(place, f"touch {folder}/probe")
    assert await sh(place, "touch made ~/cached; git status --short") == "?? made\n"
    assert await sh(await enter(project), "ls ~") == "cached\n"
    added = await project.call(
        "account.add", name="ci", role="user", root=[str(project.root)], place=["sandbox"]
    )
    other = await enter(project, token=added.data["token"])
    assert (await sh(other, "ls ~"), other.key == place.key) == ("", False)
    await project.call("account.revoke", name="ci")
    for operation in (other.read("/workspace/made", 1), other.spawn(["true"], "/")):
        with pytest.raises(Failure, match="revoked"):
            await operation


async def test_virtualenvs_and_shared_packages_resolve(project):
    place = await enter(project)
    await place.kinds(["/"])
    project.shell(sys.executable, "-m", "venv", "--without-pip", "sub/.venv")
    [site] = project.root.glob("sub/.venv/lib/*/site-packages")
    (site / "editable.pth").write_text(f"{project.root}/src")
    project.write({"src/mine.py": "print('found')", "../shared/node_modules/dep.js": "exports.a=1"})
    (project.root / "node_modules").symlink_to("../shared/node_modules")
    place = await enter(project)
    assert await sh(place, "sub/.venv/bin/python -c 'import mine'") == "found\n"
    assert await sh(place, """node -p 'require("dep").a'""") == "1\n"
    assert await place.admit(f"{project.root}/src/mine.py") == "/workspace/src/mine.py"


async def test_servers_on_the_path_run_with_their_installations(project):
    project.use("base")
    linked = project.home / "bin"
    linked.mkdir()
    (linked / "tsc7").symlink_to(program("tsc", "typescript7"))
    project.env["PATH"] += f":{linked}"
    place = await enter(project)
    assert (await sh(place, "tsc7 --version; ruff --version")).split()[::2] == ["Version", "ruff"]


async def test_git_works_in_a_linked_worktree(project):
    project.commit()
    project.git("worktree", "add", "--quiet", "../tree")
    place = await enter(project, workspace=str(project.root.parent / "tree"))
    assert await sh(place, "git log --format=%s") == "work\n"


async def test_relative_paths_start_at_the_callers_folder(project):
    project.write({"src/a.py": ""})
    assert (await enter(project, directory=f"{project.root}/src")).directory == "/workspace/src"
    assert (await enter(project, directory=str(project.home))).directory == "/workspace"


async def test_a_missing_or_forbidden_bubblewrap_is_named(project):
    project.env["PATH"] = str(project.home)
    with pytest.raises(Failure, match="Install the package `bubblewrap`"):
        await (await enter(project)).kinds(["/"])
    refusal = "bwrap: setting up uid map: Permission denied"
    (project.home / "bwrap").write_text(f"#!/bin/sh\necho '{refusal}' >&2; exit 1")
    (project.home / "bwrap").chmod(0o755)
    with pytest.raises(Failure, match=f"{refusal}. This system may forbid"):
        await (await enter(project)).kinds(["/"])
