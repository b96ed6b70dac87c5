"""Installs from conda-forge, through the real py-rattler and a mirror of the test's own."""

import asyncio
import json
import shlex
import socket
import ssl
import sys
from pathlib import Path

import psutil
import pytest

from lspgate_servers.adapters.conda_forge import condarc
from lspgate_servers.catalog.recipes import runtimes
from support.channel import PREFIX, Channel
from support.installs import Packaged, install, installed, put_on_path, row
from support.places import placed
from support.project import Project, until
from support.scripted import check, lines
from support.toolchain import program
from support.verified import narrow_path

SAMPLE = {"file": "a.my", "good": "fine", "fault": "BAD"}


@pytest.fixture
async def project(tmp_path, request):
    """With a space in the data folder's path, as on macOS."""
    (top := tmp_path.resolve() / getattr(request, "param", "é x")).mkdir()
    made = Project(top)
    yield made
    await made.close()


@pytest.fixture
def channel(project):
    made = Channel(project.home / "mirror")
    (project.home / ".condarc").write_text(f"channel_alias: {made.url}\n")
    yield made
    made.close()


def offer(project, channel, command=None, depends=(), server=None, **keys):
    """As real packages do, it needs activation, and leaves its paths unquoted."""
    server = server or Packaged(project)
    files = {
        "bin/my-ls": f"#!/bin/sh\nexec {PREFIX}/libexec/first\n",
        "libexec/first": '#!/bin/sh\nexec my-helper "$MY_HOME"\n',
        "bin/my-helper": "#!/bin/sh\n. ${MY_HOME}/run\n",
        "etc/conda/activate.d/my.sh": "export MY_HOME=$CONDA_PREFIX/share\n",
    }
    package = channel.add("my=1.0.0", files, depends)
    run = f"exec {shlex.join(command or server.command)}\n"
    table = {"conda": ["my=1.0.0"], "files": {"share/run": run}, **keys.pop("install", {})}
    server.publish("1.0.0", **{"install": table, "samples": [SAMPLE], **keys})
    return server, package


async def test_a_package_from_the_mirror_runs_activated_with_nothing_on_path(project, channel):
    server, _ = offer(project, channel)
    narrow_path(project)
    told = []
    result = await install(project, progress=told.append)
    assert "It found a planted error" in result.text
    assert any(line.startswith("Fetching from conda-forge: ") for line in told)
    assert lines(await check(project)) == [2]
    assert (await project.call("server.uninstall", ids=["my"])).status == "ok"
    assert not server.home.exists()


@pytest.mark.parametrize(
    ("text", "url"),
    [
        ("", condarc.CHANNEL),
        ("channels:\n  - conda-forge\n  - https://other.test/own\n", condarc.CHANNEL),
        ("channels: [conda-forge, defaults]\n", condarc.CHANNEL),
        ("\ufeffchannel_alias: 'https://m.test/a/'  # ours\r\n", "https://m.test/a/conda-forge"),
        ("channels:\n- defaults\n- https://m.test/conda-forge/\n", "https://m.test/conda-forge"),
        (
            "channel_alias: https://a.test\ncustom_channels:\n  conda-forge: https://b.test\n",
            "https://b.test/conda-forge",
        ),
        ("custom_channels:\n  bioconda: https://b.test\n", condarc.CHANNEL),
        ("channel_alias: https://u:${WORD}@m.test\n", "https://u:secret@m.test/conda-forge"),
    ],
)
def test_the_mirror_is_read_from_condarc(tmp_path, monkeypatch, text, url):
    (tmp_path / "rc").write_bytes(text.encode())
    monkeypatch.setattr(condarc, "_FILES", ())
    monkeypatch.setattr("os.environ", {"CONDARC": str(tmp_path / "rc"), "WORD": "secret"})
    assert condarc.apply() == url


@pytest.mark.parametrize(
    "table",
    [
        'conda = ["other::my"]',
        'conda = ["https://other.test/my.conda"]',
        'runtimes = ["cobol"]',
        'files."../up" = ""',
        'folders = ["/usr/bin"]',
    ],
)
async def test_a_bad_install_table_is_refused(project, table):
    project.configure(f'[[server]]\nid = "my"\ncommand = ["my"]\ninstall.{table}')
    assert (await install(project)).reason == "bad-config"


@pytest.mark.extended
@pytest.mark.parametrize(
    ("on_path", "in_home", "is_brought"),
    [("21.0.2", None, False), ("17.0.9", None, True), ("21", "17", True), ("1.8.0", "25", False)],
)
async def test_a_jdk_is_brought_only_where_none_fits(
    project, channel, on_path, in_home, is_brought
):
    channel.add("fonts=1.0.0", {"share/fonts": ""})
    channel.add(runtimes()["jdk"].conda, {"bin/java": ""}, ["fonts"])
    offer(project, channel, depends=["openjdk"], install={"runtimes": ["jdk"]})
    (jdk := project.home / "jdk/bin").mkdir(parents=True)
    for name in ("java", "javac"):
        if in_home:
            put_on_path(project, name, f"#!/bin/sh\necho {name} {in_home}\n").rename(jdk / name)
            project.env["JAVA_HOME"] = str(jdk.parent)
        put_on_path(project, name, f"#!/bin/sh\necho {name} {on_path} >&2\n")
    assert ("openjdk=" in (await installed(project)).text) == is_brought
    assert channel.fetched == ({"my", "openjdk", "fonts"} if is_brought else {"my"})


@pytest.mark.extended
async def test_installing_again_brings_node_once_the_users_is_too_old(project, channel):
    server, node = Packaged(project), program("node")
    npm = f'#!/bin/sh\nexec {node} {program("npm")} "$@"\n'
    files = {"bin/node": f'#!/bin/sh\nexec {node} "$@"\n', "bin/npm": npm}
    channel.add(runtimes()["node"].conda, files)
    server.publish("1.0.0", server.wrapper.replace("exec", "node -e '' && exec"))
    await installed(project)
    assert not channel.asked and manifest(server)["format"] == 1
    put_on_path(project, "node", '#!/bin/sh\necho v16.0.0\ntest "$1" = --version\n')
    assert "nodejs=" in (await installed(project)).text
    assert lines(await check(project)) == [2] and len(server.builds) == 1
    assert (await installed(project)).data["servers"][0]["outcome"] == "unchanged"


def manifest(server):
    return json.loads((server.home / "installed.json").read_text())


@pytest.mark.extended
@pytest.mark.parametrize(
    ("kind", "project"), [("sandbox", "é x"), ("computer", "x")], indirect=["project"]
)
async def test_a_conda_package_runs_on_another_place(project, channel, kind):
    ty = Path(sys.executable).with_name("ty")
    sample = {"file": "a.py", "good": "a = 1", "fault": 'b: int = ""'}
    python = {"extensions": [".py"], "language": "python", "samples": [sample]}
    server, _ = offer(project, channel, [str(ty), "server"], **python)
    project.write({"a.py": 'fine = 1\nx: int = "one"\n'})
    async with placed(project, kind) as machine:
        if kind == "computer":
            (machine.home / ".condarc").write_text(f"channel_alias: {channel.url}\n")
            (machine.home / ".profile").write_text(f"PATH={shlex.quote(str(ty.parent))}:$PATH")
            await project.close()
        await installed(project)
        assert bool(server.builds) == (kind == "sandbox")
        result = await check(project, "a.py")
        assert lines(result) == [2] and "(my)" in result.text


@pytest.mark.extended
async def test_installing_again_repairs_a_file_that_the_cache_shares(project, channel):
    server, _ = offer(project, channel)
    await installed(project)
    damaged = server.home / server.builds[0] / "conda/libexec/first"
    assert damaged.stat().st_nlink == 2
    damaged.write_text("#!/bin/sh\nexit 1\n")
    assert (await installed(project)).data["servers"][0]["outcome"] == "installed"
    assert lines(await check(project)) == [2]


@pytest.mark.extended
async def test_a_package_that_differs_from_the_index_is_refused(project, channel):
    server, package = offer(project, channel)
    honest = dict(channel.index)
    channel.add("my=1.0.0", {"bin/my-ls": server.wrapper})
    channel.index = honest
    channel.publish()
    result = await install(project)
    assert result.reason == "install-failed" and "hash mismatch" in result.text.lower()
    del channel.index[package.name]["sha256"]
    channel.publish()
    assert "no SHA-256" in (await install(project)).text
    assert not server.builds


@pytest.mark.extended
@pytest.mark.parametrize("by", ["variable", "condarc"])
async def test_the_proxy_is_used(project, channel, by):
    offer(project, channel)
    settings = "channel_alias: http://mirror.invalid\n"
    if by == "variable":
        project.env["HTTP_PROXY"] = channel.url
    else:
        settings += f"proxy_servers:\n  http: {channel.url}\n"
    (project.home / ".condarc").write_text(settings)
    await installed(project)
    assert all(path.startswith("http://mirror.invalid/") for path in channel.asked)


@pytest.mark.extended
async def test_pixis_mirror_is_used(project, channel):
    offer(project, channel)
    (project.home / ".condarc").write_text("channel_alias: http://mirror.invalid\n")
    (settings := project.home / ".config/pixi").mkdir(parents=True)
    mirror = f'"http://mirror.invalid/conda-forge" = ["{channel.url}/conda-forge"]'
    (settings / "config.toml").write_text(f"[mirrors]\n{mirror}\n")
    await installed(project)


@pytest.mark.extended
@pytest.mark.parametrize("variable", ["SSL_CERT_FILE", "REQUESTS_CA_BUNDLE", "CONDA_SSL_VERIFY"])
async def test_a_mirror_needs_a_certificate_that_the_user_trusts(project, variable):
    key, certificate = project.home / "key.pem", project.home / "certificate.pem"
    request = ["openssl", "req", "-x509", "-newkey", "rsa:2048", "-nodes", "-subj", "/CN=mirror"]
    request += ["-addext", "subjectAltName=IP:127.0.0.1", "-addext", "basicConstraints=CA:false"]
    project.shell(*request, "-keyout", key, "-out", certificate)
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(certificate, key)
    channel = Channel(project.home / "mirror", tls)
    offer(project, channel)
    project.env["CONDA_CHANNEL_ALIAS"] = channel.url
    refused = await install(project)
    assert refused.reason == "install-failed" and "certificate" in refused.text
    project.env[variable] = str(certificate)
    await installed(project)
    channel.close()


@pytest.mark.extended
@pytest.mark.parametrize(
    ("id", "listens", "cause"),
    [
        ("dart", False, "refused"),
        ("dart", True, "no answer within"),
        ("pyright", False, "ECONNREFUSED"),
        ("ruff", False, "refused"),
    ],
)
async def test_offline_it_fails_with_the_cause_and_no_password(project, id, listens, cause):
    with socket.socket() as dead:
        dead.bind(("127.0.0.1", 0))
        if listens:
            dead.listen()
        url = f"http://me:hunter2@127.0.0.1:{dead.getsockname()[1]}"
        for name in ("CONDA_CHANNEL_ALIAS", "npm_config_registry", "PIP_INDEX_URL"):
            project.env[name] = url
        result = await install(project, id, timeout=60)
    assert result.reason == "install-failed" and cause in result.text
    assert "hunter2" not in result.text and "Traceback" not in result.text
    assert not list(project.state.glob(f"data/servers/{id}/*"))


@pytest.mark.extended
async def test_after_a_killed_install_the_old_one_serves_and_the_next_tidies_up(project, channel):
    server = Packaged(project)
    await installed(project)
    offer(project, channel, server=server)
    channel.flowing.clear()
    installing = asyncio.create_task(asyncio.to_thread(project.cli, "server", "install", "my"))
    await until(lambda: channel.fetched)
    daemon = psutil.Process(project.json("daemon", "status")["pid"])
    children = daemon.children(recursive=True)
    daemon.kill()
    assert (await installing).returncode != 0
    assert not psutil.wait_procs(children, 60)[1]
    assert len(server.builds) == 2 and (await row(project))["installed"]
    assert lines(await check(project)) == [2]
    channel.flowing.set()
    await installed(project)
    assert server.builds == [manifest(server)["build"]] and lines(await check(project)) == [2]
