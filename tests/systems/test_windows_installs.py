"""An install from conda-forge on Windows: py-rattler's wheel, cmd's activation, a `.cmd`."""

import sys

import pytest

from lspgate_servers.adapters.conda_forge import wheel
from support.channel import Channel
from support.machines import GROUP, run

pytestmark = [pytest.mark.extended, pytest.mark.timeout(900)]

RECORD = """
[languages]
python = ["my"]

[[server]]
id = "my"
command = ["my-ls"]
language = "python"
extensions = [".py"]
install.conda = ["my=1.0.0"]
samples = [{ file = "a.py", good = "a = 1", fault = "b: int = ''" }]
"""


@pytest.mark.parametrize("machine", ["wine"], indirect=True)
def test_a_package_is_installed_activated_and_removed(shop, machine, tmp_path):
    [pip] = GROUP.glob("conda/Lib/ensurepip/_bundled/pip-*.whl")
    wanted = ("--platform", "win_amd64", "--no-deps", "-r", wheel.REQUIREMENTS)
    run(sys.executable, pip / "pip", "download", *wanted, "--dest", machine.drive / "wheels")
    channel = Channel(tmp_path)
    files = {
        "Library/bin/my-ls.cmd": '@"%MY_TY%" server\r\n',
        "etc/conda/activate.d/my.bat": '@set "MY_TY=%CONDA_PREFIX%\\ty.exe"\r\n',
    }
    channel.add("my=1.0.0", files | {"ty.exe": machine.program("ty").read_bytes()})
    shop.where["env"] |= {"CONDA_CHANNEL_ALIAS": channel.url}
    shop.where["env"] |= {"PIP_NO_INDEX": "1", "PIP_FIND_LINKS": "C:\\wheels"}
    with (shop.state / "config.toml").open("a") as settings:
        settings.write(RECORD)
    shop.write({"a.py": "a: int = ''\n"})
    installing = shop.open("server", "install", "my")  # It outlasts `cli`'s patience in Wine.
    assert b"It found a planted error" in installing.stdout.readline()
    assert installing.wait() == 0
    assert shop.json("check", "a.py")["status"] == "problems"
    assert shop.json("server", "uninstall", "my")["status"] == "ok"
    assert not (shop.state / "data/servers/my").exists()
    channel.close()
