"""A Windows computer: cmd.exe, PowerShell and ty.exe in Wine, behind a real sshd."""

import os
import random
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from lspgate.api import Change, Failure
from lspgate_local_target.windows import dialect
from support import wine
from support.languages import TY, errors, status
from support.places import enter
from support.project import until
from support.sshd import Network, Sshd
from support.toolchain import TOOLS

ROOT = "C:\\my shop & co"
SHIM = '@ECHO off\r\nSETLOCAL\r\nSET "dp0=%~dp0"\r\n"%dp0%\\..\\lib\\{}" %*\r\n'
"""As in npm's shims, the program lies elsewhere and gets `%*`."""


def test_arguments_for_a_batch_file_stay_inside_quotes():
    given = ["--stdio", "", "a & b", 'say "hi"', "C:\\a b\\", 'x\\"y', "%PATH%"]
    expected = '--stdio "" "a & b" "say ""hi""" "C:\\a b\\\\" "x\\\\""y" "%PATH%"'
    assert dialect.batch_arguments(given) == expected


@pytest.fixture(scope="module")
def drive(tmp_path_factory):
    """The drive C: of a fresh Wine, and the variables that select it."""
    prefix = tmp_path_factory.mktemp("wine")
    env = {"WINEPREFIX": str(prefix), "WINEDEBUG": "-all", "LANG": "C.UTF-8"}
    for argv in (["wine", "winecfg", "-v", "win10"], ["wineserver", "--wait"]):
        subprocess.run(argv, env=os.environ | env, check=True, capture_output=True)
    top = prefix / "drive_c"
    shutil.copytree(TOOLS / "windows/conda/powershell", top / "pwsh", copy_function=os.symlink)
    shutil.copy(top / "pwsh/pwsh.exe", top / "pwsh/powershell.exe")
    for folder in ("npm tools/bin", "npm tools/lib"):
        (top / folder).mkdir(parents=True)
    shutil.copy(TOOLS / "windows/pip/bin/ty.exe", top / "npm tools/lib")
    # Rust programs take random bytes from a library that came after Wine 8. This forwards the call.
    (top / "random.def").write_text("EXPORTS\nProcessPrng = advapi32.SystemFunction036\n")
    library = top / "npm tools/lib/bcryptprimitives.dll"
    link = ["ld", "-m", "i386pep", "--shared", "-e", "0", "-o", library, top / "random.def"]
    subprocess.run(link, check=True)
    for name, text in {"ty.cmd": SHIM.format("ty.exe"), "ty": "#!/bin/sh", "ty.ps1": ""}.items():
        (top / "npm tools/bin" / name).write_text(text)
    return top, env | {"WINEPATH": "C:\\pwsh;C:\\npm tools\\bin"}


@pytest.fixture
async def windows(project, drive):
    """Pairs the computer, and moves the project's files to ROOT on it."""
    top, env = drive
    variables = " ".join(f'"{key}={value}"' for key, value in env.items())
    settings = f"SetEnv {variables}\nForceCommand {sys.executable} -I {wine.__file__}"
    server = await Sshd(project.root.with_name("computer"), settings=settings).start()
    server.network = Network(server.port)
    project.root = top / ROOT[3:]
    project.root.mkdir()
    project.configure("[places]\nlease_seconds = 12")
    try:
        paired = await server.pair(project, port=server.network.port, dir="c:/MY SHOP & co")
        assert paired.data.get("system") == "windows", paired.text
        assert paired.data["dir"] == ROOT
        project.on = "computer:box"
        yield server
    finally:
        await project.close()
        server.network.stop()
        server.stop()
        shutil.rmtree(project.root)


@pytest.mark.extended
async def test_files_and_changes(project, windows):
    place, data = await enter(project), random.Random(0).randbytes(300_000)
    path = f"{ROOT}\\it's $(x) %OS% é\\-a.bin"
    for content in (b"", data):
        await place.write(path, content)
        assert await place.read(path, 2**20) == content
    assert await place.admit(path.upper()) == path
    assert await place.kinds([path, ROOT, "C:\\none"]) == ["file", "folder", None]
    with pytest.raises(Failure, match="does not exist"):
        await place.read("C:\\none\\a", 1)
    project.write({"a.py": "1", ".git/x": "", ".venv/pyvenv.cfg": "", ".venv/Scripts/x": ""})
    journal = await place.journal(ROOT)
    assert journal.files == {path, f"{ROOT}\\a.py"}
    cursor = journal.cursor
    await place.write(path, None)
    project.write({"a.py": "2", ".venv/Lib/site-packages/new/a.py": ""})
    await place.journal(ROOT)
    assert journal.since(cursor) == {path: Change.DELETED, f"{ROOT}\\a.py": Change.CHANGED}
    assert journal.packages_cursor > cursor
    await place.move(f"{ROOT}\\a.py", f"{ROOT}\\b\\c.py")
    await place.move(f"{ROOT}\\b", f"{ROOT}\\d\\e")
    assert not await place.remove_folder(f"{ROOT}\\d\\e")
    with pytest.raises(Failure, match="it exists"):
        await place.move(f"{ROOT}\\d", f"{ROOT}\\.venv")
    await place.move(f"{ROOT}\\d\\e\\c.py", f"{ROOT}\\a.py")
    assert await place.remove_folder(f"{ROOT}\\d\\e") and (project.root / "a.py").exists()


@pytest.mark.extended
async def test_the_helper_is_c_sharp_5_as_windows_powershell_needs(project, windows):
    sources = sorted(Path(dialect.__file__).parent.glob("*.cs"))
    project.write({"all.cs": "\n".join(source.read_text() for source in sources)})
    compile = (
        "Add-Type -TypeDefinition (Get-Content all.cs -Raw) -CompilerOptions '-langversion:{}'"
    )
    place = await enter(project)
    for version, code in ((5, 0), (2, 1)):
        done = await place.run(["pwsh", "-NoProfile", "-Command", compile.format(version)], ROOT)
        assert done.code == code, done.stderr


@pytest.mark.extended
async def test_inventory_arguments_and_streams(project, windows):
    show = (
        "$out = [Console]::OpenStandardOutput()\n"
        '$line = ([Environment]::GetCommandLineArgs() -join "`0") + "`0`0`0"\n'
        "$text = [Text.Encoding]::UTF8.GetBytes($line)\n"
        "$out.Write($text, 0, $text.Length); [Console]::OpenStandardInput().CopyTo($out); exit 7"
    )
    project.write(
        {
            "bin/show.cmd": '@"C:\\pwsh\\pwsh.exe" -NoProfile -File "%~dp0script.ps1" %*\r\n',
            "bin/script.ps1": show,
        }
    )
    place = await enter(project)
    assert await place.which(["ty", "script", "nothing", "t*"], [f"{ROOT}\\bin"]) == {
        "ty": "C:\\npm tools\\bin\\ty.cmd",
        "script": f"{ROOT}\\bin\\script.ps1",
    }
    texts = ["a b", "", "x & echo owned > owned", 'say "hi" & b', "C:\\a b\\", "$(x)", "é", "^|<>"]
    data = bytes(range(256)) * 300 + b"\r\n\n\x1a"
    for name in ("script", "show"):
        done = await place.run([name, *texts], ROOT, path=[f"{ROOT}\\bin"], stdin=data)
        arguments, _, copied = done.stdout.partition(b"\0\0\0")
        assert arguments.decode().split("\0")[-len(texts) :] == texts, (name, arguments)
        assert (done.code, copied == data) == (7, True)
    assert not (project.root / "owned").exists()
    assert b"a % sign" in (await place.run(["ty", "%OS%"], ROOT)).stderr
    assert b"nothing is not found" in (await place.run(["nothing"], ROOT)).stderr


@pytest.mark.extended
async def test_a_real_server_answers_through_a_shim_and_ends_with_its_slot(project, windows):
    project.write({"lib.py": TY.library, "sub é/main.py": TY.caller})
    assert await status(project, "sub é\\main.py") == "clean"
    found = await project.call(
        "LspGoToDefinition", file_path="sub é/MAIN.py", symbol="total", line=3
    )
    assert [(at.file, at.source_line) for at in found.locations] == [
        ("lib.py", "def total(a: int) -> int:")
    ]
    project.write({"lib.py": TY.changed_library})
    [error] = errors(await project.call("LspDiagnostics", file_path=f"{ROOT}\\sub é\\main.py"))
    assert (error.file, error.code) == ("sub é/main.py", "missing-argument")
    assert "ty.exe" in windows.programs()
    await project.call("computer.unpair", name="box")
    await until(lambda: not {"ty.exe", "powershell.exe"} & set(windows.programs()))


@pytest.mark.extended
async def test_closing_and_a_frozen_connection_end_the_whole_job(project, windows):
    place = await enter(project)
    for freeze in (False, True):
        process = await place.spawn(["cmd", "/c", "pwsh.exe", "-Command", "Start-Sleep 300"], ROOT)
        await until(lambda: "pwsh.exe" in windows.programs(), 40)
        if freeze:
            windows.network.freeze()
            with pytest.raises(Failure, match="no answer"):
                await process.wait()
        else:
            assert await process.close()
        await until(lambda: "pwsh.exe" not in windows.programs())
