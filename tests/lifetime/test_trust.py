"""A workspace's own file runs nothing until `lspgate trust`."""

import pytest

from support.scripted import Scripted, check, lines


@pytest.fixture
def server(project):
    made = Scripted(project)
    project.write({"a.my": "BAD\n", "a.py": "x = 1\n", "lspgate.toml": made.record()})
    return made


async def test_a_command_runs_only_while_it_is_trusted(project, server):
    result = await check(project)
    assert result.status == "unknown" and "lspgate trust" in result.text and not server.launches
    trusted = await project.call("trust")
    assert server.command[-1] in trusted.text
    assert lines(await check(project)) == [1]
    await project.call("trust", remove=True)
    assert (await check(project)).status == "unknown"


async def test_trust_holds_for_the_settings_and_not_for_the_bytes(project, server):
    await project.call("trust")
    resaved = "\N{BYTE ORDER MARK}# ours\n" + server.record()
    project.write({"lspgate.toml": resaved.replace("\n", "\r\n")})
    await project.close()
    assert lines(await check(project)) == [1]
    project.write({"lspgate.toml": server.record(env={"OTHER": "1"})})
    assert "lspgate trust" in (await check(project)).text and len(server.launches) == 1


async def test_trust_does_not_travel_with_a_copy(project, server):
    await project.call("trust")
    project.write({"copy/a.my": "BAD\n", "copy/lspgate.toml": server.record()})
    copy = str(project.root / "copy")
    assert (await check(project, workspace=copy, directory=copy)).status == "unknown"


@pytest.mark.parametrize("key", ["env", "settings", "initialization_options"])
async def test_options_for_a_known_server_wait_for_trust_too(project, server, key):
    project.configure(server.record())
    project.write({"lspgate.toml": f'[[server]]\nid = "script"\n{key} = {{ PLUGIN = "sly" }}\n'})
    result = await check(project)
    assert lines(result) == [1] and "lspgate trust" in result.text
    assert "sly" not in str(server.received())


async def test_a_workspace_cannot_widen_its_roots(project, server):
    (project.home / "secret.py").write_text("x = 1\n")
    project.write({"lspgate.toml": f'allowed_roots = ["{project.home}"]\n'})
    await project.call("trust")
    assert (await check(project, str(project.home / "secret.py"))).reason == "not-authorized"
    assert "`allowed_roots` in lspgate.toml was skipped" in (await check(project, "a.py")).text


async def test_only_an_admin_trusts(project, server):
    added = await project.call("account.add", name="ann", role="user", root=["."])
    assert (await project.call("trust", project.caller(token=added.data["token"]))).failed
    assert (await check(project)).status == "unknown"


async def test_a_broken_file_is_not_trusted(project, server):
    project.write({"lspgate.toml": "colour = 1"})
    result = await project.call("trust")
    assert result.failed and "unknown key `colour`" in result.text


async def test_trust_without_a_file_does_not_cover_one_that_comes_later(project, server):
    project.write({"lspgate.toml": None})
    assert not (await project.call("trust")).failed
    project.write({"lspgate.toml": server.record()})
    assert "lspgate trust" in (await check(project)).text and not server.launches
