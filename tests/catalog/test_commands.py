"""The `server` commands and `doctor`."""

import pytest

from support.scripted import PULL, Scripted, check, lines, scripted
from support.verified import narrow_path


async def row(project, id, **caller):
    listed = await project.call("server.list", project.caller(**caller))
    return next(row for row in listed.data["servers"] if row["id"] == id)


async def test_start_list_health_and_stop(project):
    server = scripted(project)
    project.write({"deep/my.toml": "", "deep/a.my": "fine\n"})
    before = await row(project, "script")
    assert (before["installed"], before["installable"], before["running"]) == (True, False, False)
    assert before["languages"] == ["my"]

    [started] = (await project.call("server.start", id="script")).data["processes"]
    assert started["root"] == str(project.root / "deep")
    assert (await row(project, "script"))["processes"][0]["pid"] == started["pid"]
    assert "answered for deep/a.my" in (await project.call("server.health", id="script")).text
    assert lines(await check(project, "deep/a.my")) == []
    assert server.alive == [started["pid"]]

    assert (await project.call("server.stop", id="ty")).data["stopped"] == 0
    assert (await project.call("server.stop", id="script")).data["stopped"] == 1
    assert not server.alive and not (await row(project, "script"))["running"]


async def test_health_asks_the_server_again(project):
    server = scripted(project)
    project.write({"a.my": "fine\n"})
    assert lines(await check(project)) == []
    server.set(hold=[PULL])
    result = await project.call("server.health", project.caller(timeout=0.3), id="script")
    assert result.reason == "no-response"


async def test_an_account_sees_and_stops_only_its_own_servers(project):
    server = scripted(project)
    project.write({"a.my": "fine\n"})
    await check(project)
    added = await project.call("account.add", name="u", role="admin", root=[str(project.root)])
    other = project.caller(token=added.data["token"])
    assert not (await row(project, "script", token=other.token))["running"]
    assert (await project.call("server.logs", other, id="script")).data["logs"] == []
    assert (await project.call("server.reload", other)).data["stopped"] == 0
    assert server.alive


async def test_logs_show_a_crash_and_reload_forgets_it(project):
    server = Scripted(project)
    crash = 'test -e fixed && exec "$@"; echo no licence file >&2; exit 3'
    project.configure(server.record(command=["sh", "-c", crash, "sh", *server.command]))
    project.write({"a.my": "BAD\n"})
    for _ in range(3):
        assert (await project.call("server.health", id="script")).reason == "server-error"
    assert "no licence file" in (await project.call("server.logs", id="script")).text
    project.write({"fixed": ""})
    assert "server reload" in (await check(project)).text
    await project.call("server.reload")
    assert lines(await check(project)) == [1]


@pytest.mark.parametrize("verb", ["health", "start", "stop", "logs"])
async def test_an_unknown_id_is_named(project, verb):
    result = await project.call(f"server.{verb}", id="pyrigt")
    assert result.reason == "not-in-catalog" and "pyright" in result.text


async def test_doctor_tells_what_works_what_fails_and_how_to_get_the_rest(project):
    narrow_path(project, "sh")
    project.write({"a.py": "x = 1\n", "b.py": "", "notes.yaml": "a: 1\n", "image.png": b"\0"})
    healthy = await project.call("doctor")
    assert (healthy.status, healthy.exit_code) == ("ok", 0)
    assert "`lspgate server install yaml-language-server`" in healthy.text

    project.configure(
        '[[server]]\nid = "my"\nextensions = [".my"]\ncommand = ["sh", "-c", "echo no key >&2"]'
    )
    project.write({"a.my": "", "main.go": "", "main.rs": "", "ruff.toml": "", "web/a.php": ""})
    project.write({"lspgate.toml": "[languages]\nphp = []\n"})
    result = await project.call("doctor")
    assert (result.status, result.exit_code) == ("problems", 1)
    found = {
        row["language"]: [(server["id"], server["state"]) for server in row["servers"]]
        for row in result.data["languages"]
    }
    assert found["python"][0] == ("ty", "works")
    assert found["my"] == [("my", "fails")]
    assert found["go"] == [("gopls", "missing")]
    assert found["php"] == []
    for words in ("no key", "`lspgate server install gopls`", "rustup component add", "turns off"):
        assert words in result.text


async def test_a_folder_needs_the_servers_of_its_code_but_not_of_its_data(project):
    narrow_path(project, "sh")
    project.write({"a.py": "", "README.md": "", "Dockerfile": "", "a.css": "", "a.toml": ""})
    assert (await project.call("check", paths=["."])).status == "clean"
    project.write({"main.rb": ""})
    result = await project.call("check", paths=["."])
    assert result.status == "unknown" and "server install ruby" in result.text


async def test_a_navigation_only_server_never_gives_clean(project):
    scripted(project, record={"barrier": "navigation-only"})
    project.write({"a.my": "fine\n"})
    assert (await check(project)).reason == "unsupported-language"
    assert "navigation only" in (await project.call("doctor")).text


async def test_a_workspace_cannot_name_an_installer_or_a_probe_before_trust(project):
    project.write(
        {
            "a.py": "",
            "lspgate.toml": '[[server]]\nid = "ty"\nprobe = ["--wrong"]\n'
            '[[server]]\nid = "zls"\ninstall.npm = ["other"]\n',
        }
    )
    assert (await row(project, "ty"))["installed"]
    assert not (await row(project, "zls"))["installable"]
    await project.call("trust")
    assert not (await row(project, "ty"))["installed"]
    assert (await row(project, "zls"))["installable"]


async def test_json_with_comments_is_allowed_where_its_tool_allows_it(project):
    project.use("small-servers")
    project.write(dict.fromkeys(["tsconfig.build.json", "data.json"], "// why\n{}\n"))
    assert lines(await check(project, "tsconfig.build.json")) == []
    assert lines(await check(project, "data.json")) == [1]
