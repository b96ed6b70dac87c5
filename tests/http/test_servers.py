"""The three routes for language servers."""

import asyncio
import os
import signal
import subprocess

from support.places import placed
from support.processes import running, unique_sleep
from support.project import until
from support.scripted import is_alive
from support.toolchain import LSPGATE

INSTALL, UNINSTALL = "/brain/lsp/install", "/brain/lsp/uninstall"


async def listed(curl, token, id):
    reply = await curl("/brain/lsp", token)
    assert reply.code == 200 and list(reply.json) == ["servers"]
    return next(row for row in reply.json["servers"] if row["id"] == id)


async def test_with_curl_alone_from_install_to_diagnostics(project, curl_for, interruptible):
    # npm needs the settings that say where packages come from.
    project.env = {**os.environ, **project.env, "HOME": os.environ["HOME"]}
    project.write({"pyrightconfig.json": "{}", "a.py": 'x: int = "one"\n'})
    admin, user = (
        project.json("account", "add", role, "--role", role, "--root", ".")["token"]
        for role in ("admin", "user")
    )
    argv, env = [LSPGATE, "serve", "--http", "127.0.0.1:0"], project.daemon_env()
    with subprocess.Popen(argv, env=env, cwd="/", stdout=subprocess.PIPE, text=True) as serve:
        try:
            curl, body = curl_for(serve.stdout.readline()), {"command": "pyright-langserver"}
            assert not (await listed(curl, user, "pyright"))["installed"]
            reply = await curl(INSTALL, admin, body)
            assert reply.code == 200, reply.text
            assert (await curl(UNINSTALL, user, body)).code == 403
            reply = await curl.tool(user, "LspDiagnostics", {"file_path": "a.py"})
            text = reply.json["result"]["content"][0]["text"]
            assert "a.py:1:10: error" in text and "1 error in a.py (pyright)" in text
            assert await listed(curl, user, "pyright") == {
                "id": "pyright",
                "command": "pyright-langserver",
                "languages": ["python"],
                "installed": True,
                "installable": True,
                "running": True,
            }
            assert not (await listed(curl, admin, "pyright"))["running"]
            [server] = project.json("--token", user, "daemon", "status")["servers"]
            assert (await curl(UNINSTALL, admin, body)).code == 200
            assert not is_alive(server["pid"])
            assert not (await listed(curl, user, "pyright"))["installed"]
        finally:
            serve.send_signal(signal.SIGINT)
    assert serve.returncode == 130
    probe = ["curl", "-s", "--noproxy", "*", curl.url]
    await until(lambda: subprocess.run(probe, capture_output=True).returncode == 7, 10)


async def test_a_name_is_only_ever_looked_up(project, curl, tokens):
    proof = project.home / "ran"
    for command in (f"touch {proof}", f"ruff; touch {proof}", f"$(touch {proof})", "../ruff", "\0"):
        for path in (INSTALL, UNINSTALL):
            assert (await curl(path, tokens["admin"], {"command": command})).code == 404
    assert not proof.exists()


async def test_a_server_that_comes_with_a_toolchain(curl, tokens):
    reply = await curl(INSTALL, tokens["admin"], {"command": "rust-analyzer"})
    assert reply.code == 400 and "rustup" in reply.json["text"]


def npm_that(project, script):
    """The installer's faults are the subject, so npm is a script."""
    folder = project.home / "bin"
    folder.mkdir()
    (folder / "npm").write_text(f"#!/bin/sh\n{script}\n")
    (folder / "npm").chmod(0o755)
    project.env["PATH"] = f"{folder}:{project.env['PATH']}"


async def test_an_installer_that_fails(project, serving, tokens):
    npm_that(project, "echo the disk is full >&2; exit 1")
    async with serving() as curl:
        reply = await curl(INSTALL, tokens["admin"], {"command": "pyright-langserver"})
        assert reply.code == 502 and "the disk is full" in reply.json["text"]
        assert not (await listed(curl, tokens["admin"], "pyright"))["installed"]


async def test_a_place_that_is_lost_during_an_install(project, serving, tokens):
    sleep, starts = unique_sleep(), project.home / "starts"
    npm_that(project, f"echo once >> {starts}; exec {sleep}")
    body, there = {"command": "pyright"}, {"Lspgate_On": "computer:box"}
    async with placed(project, "computer") as computer, serving() as curl:
        installing = asyncio.create_task(curl(INSTALL, tokens["admin"], body, **there))
        await until(lambda: running(sleep))
        computer.stop()
        reply = await installing
        assert (reply.code, reply.json["outcome"]) == (503, "unknown")
        assert (await curl("/brain/lsp", tokens["admin"], **there)).code == 503
    assert starts.read_text() == "once\n"


async def test_a_scope_that_the_account_lacks(project, curl, tokens):
    for header in ({"Lspgate_On": "sandbox"}, {"Lspgate_Workspace": project.home}):
        assert (await curl("/brain/lsp", tokens["reader"], **header)).code == 403
    for header in ({"Lspgate_On": "moon"}, {"Lspgate_Workspace": project.root / "nowhere"}):
        assert (await curl("/brain/lsp", tokens["reader"], **header)).code == 400
