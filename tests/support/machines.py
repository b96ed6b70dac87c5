"""Machines on which a test uses lspgate as a person does: this one, or Windows in Wine."""

import os
import shutil
import subprocess
import sys
import sysconfig
import threading
from pathlib import Path

from support.project import PATIENCE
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


class Native:
    """Any system. TypeScript's server is the toolchain's, or else the one on PATH."""

    is_windows = sys.platform == "win32"

    def __init__(self, top):
        self.drive, self.scripts = top, Path(sysconfig.get_path("scripts"))
        tools = [str(TOOLS / "base/node_modules/.bin"), str(TOOLS / "base/conda/bin")]
        self.env = {**os.environ, "PATH": os.pathsep.join([*tools, os.environ["PATH"]])}

    def spell(self, path):
        return str(path)

    def argv(self, program, *arguments):
        return [str(program), *arguments]

    def program(self, name):
        if name == "python" and type(self) is Native:
            return sys.executable
        return self.scripts / (f"{name}.exe" if self.is_windows else name)

    def open(self, program, *arguments, env=(), **options):
        pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE) | options
        return subprocess.Popen(self.argv(program, *arguments), env=self.env | dict(env), **pipes)

    def run(self, program, *arguments, stdin="", **options):
        """In Wine a daemon keeps its caller's standard error open, so its end is not waited for."""
        process, said = self.open(program, *arguments, **options), []
        errors, process.stderr = process.stderr, None
        listener = threading.Thread(target=said.extend, args=[errors or ()], daemon=True)
        listener.start()
        try:
            out = process.communicate(stdin.encode(), PATIENCE)[0]
        finally:
            process.kill()
        listener.join(0.2)
        texts = (data.decode(errors="replace") for data in (out, b"".join(said)))
        return subprocess.CompletedProcess(arguments, process.returncode, *texts)

    def shell(self, name, line, **options):
        """As an agent runs a hook."""
        if name == "cmd":
            (script := self.drive / "line.cmd").write_bytes(b"@%LINE%")
            options["env"] = {**options.get("env", {}), "LINE": line}
            return self.run("cmd", "/d", "/c", self.spell(script), **options)
        flags = ("-NoProfile", "-NonInteractive", "-Command") if name == "powershell" else ("-c",)
        return self.run(name, *flags, line, **options)


class Wine(Native):
    """Windows' own Python, node and PowerShell, and the built wheel, in the folder `prefix`."""

    is_windows = True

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

    def shell(self, name, line, **options):
        """PowerShell needs a console, and Wine makes one only when a stream is a terminal."""
        from support.wine import discard

        if name != "powershell":
            return super().shell(name, line, **options)
        screen, terminal = os.openpty()
        threading.Thread(target=discard, args=[screen], daemon=True).start()
        try:
            return super().shell(name, line, stderr=terminal, **options)
        finally:
            os.close(terminal)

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
