"""Windows as the host: its own Python, node and PowerShell, with the built wheel installed.

On Linux they run in Wine. On Windows itself the same tests take the machine's programs.
"""

import os
import shutil
import subprocess
import sys
from pathlib import Path

from support.toolchain import CHECKOUT, TOOLS

GROUP = TOOLS / "windows-host"
UV = (sys.executable, "-m", "uv", "--quiet")
# As npm writes one, with the program elsewhere.
SHIM = '@ECHO off\r\nSETLOCAL\r\nSET "dp0=%~dp0"\r\nnode "%dp0%\\node_modules\\{}" %*\r\n'
SHIMS = {"typescript-language-server": "typescript-language-server\\lib\\cli.mjs"}


def run(*argv, **options):
    done = subprocess.run(argv, capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def wheels_for(platform, python="3.11"):
    """Each dependency, pinned. It fails unless all have a wheel for that platform."""
    only = ("--python-platform", platform, "--python-version", python, "--only-binary", ":all:")
    bare = ("--no-header", "--no-annotate")
    return run(*UV[:-1], "pip", "compile", CHECKOUT / "pyproject.toml", *only, *bare).split()


class Wine:
    """A fresh machine in the folder `prefix`."""

    def __init__(self, prefix):
        self.prefix, self.drive = prefix, prefix / "drive_c"
        self.scripts = self.drive / "José's tools/lspgate/Scripts"
        folders = ("C:\\python", "C:\\python\\Library\\bin", "C:\\pwsh", "C:\\npm & co")
        self.env = {
            "PATH": os.environ["PATH"],
            "LANG": "C.UTF-8",
            "WINEPREFIX": str(prefix),
            "WINEDEBUG": "-all",
            "WINEPATH": ";".join(folders),
        }

    def spell(self, path):
        return "C:\\" + str(path.relative_to(self.drive)).replace("/", "\\")

    def argv(self, program, *arguments):
        return ["wine", self.spell(program) if isinstance(program, Path) else program, *arguments]

    def start(self):
        """Wine's services come with its first program, and would keep its streams open."""
        quiet = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.DEVNULL)
        subprocess.run(["wineserver", "--persistent"], env=self.env, **quiet)
        subprocess.run(["wine", "winecfg", "-v", "win10"], env=self.env, check=True, **quiet)

    def stop(self):
        subprocess.run(["wineserver", "--kill"], env=self.env)

    def install(self):
        drive, conda = self.drive, GROUP / "conda"
        assert (GROUP / "installed.json").exists(), "windows-host is missing: run `make test-all`"
        # conda leaves a `lib` beside `Lib`, which would hide it.
        others = lambda top, _: ["lib", "powershell", "node_modules"] if top == str(conda) else []  # noqa: E731
        shutil.copytree(conda, drive / "python", ignore=others)
        shutil.copytree(conda / "powershell", drive / "pwsh", copy_function=os.symlink)
        shutil.copy(drive / "pwsh/pwsh.exe", drive / "pwsh/powershell.exe")
        shutil.copytree(GROUP / "node_modules", drive / "npm & co/node_modules", symlinks=True)
        for name, script in SHIMS.items():
            (drive / f"npm & co/{name}.cmd").write_text(SHIM.format(script))
            (drive / f"npm & co/{name}").write_text("#!/bin/sh\n")
        # Rust takes random bytes from a library that came after Wine 8. This forwards the call.
        (drive / "random.def").write_text("EXPORTS\nProcessPrng = advapi32.SystemFunction036\n")
        library = drive / "windows/system32/bcryptprimitives.dll"
        run("x86_64-w64-mingw32-ld", "--shared", "-e", "0", "-o", library, drive / "random.def")

        [pip] = conda.glob("Lib/ensurepip/_bundled/pip-*.whl")
        target = ("--platform", "win_amd64", "--python-version", "3.11", "--dest", drive / "wheels")
        run(sys.executable, pip / "pip", "download", "--no-deps", *target, *wheels_for("windows"))
        run(*UV, "build", "--wheel", "--out-dir", drive / "wheels", CHECKOUT)
        run(*self.argv("python", "-m", "venv", self.spell(self.scripts.parent)), env=self.env)
        offline = ("--no-index", "--no-compile", "--find-links", "C:\\wheels", "lspgate")
        run(*self.argv(self.scripts / "python.exe", "-m", "pip", "install", *offline), env=self.env)
