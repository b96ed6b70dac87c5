"""Runs `gfortran -fsyntax-only` on each file, after the files whose modules it uses.

Usage: fortran.py GFORTRAN FILE..., in the project's root.
"""

from __future__ import annotations

import os
import re
import subprocess
import sys
import tempfile
from pathlib import Path

_SOURCE = re.compile(r".*\.(f|for|f90|f95|f03|f08)", re.I)
_BUILD = re.compile(r"CMakeLists\.txt|meson\.build|(GNU)?[Mm]akefile.*|configure.*|.*\.vfproj")
_DEFINES = re.compile(r"(?m)^[ \t]*(?:module\s+|submodule\s*\(\s*(\w+).*\)\s*)(\w+)\s*(?:[!;]|$)")
_USES = re.compile(r"(?m)(?:^|;)[ \t]*use\b(?:.*::)?[\s&]*(\w+)")
_EXTENDS = re.compile(r"(?m)^[ \t]*submodule\s*\(([\w\s:]+)\)")
_INCLUDES = re.compile(r"""(?m)^[ \t#]*include\s*["'](?:.*/)?(.+?)["']""")
_ERROR = re.compile(r"(?m)^(.+?):(\d+):(\d+): (Fatal )?Error: (.*)")


class Project:
    def __init__(self, gfortran: str, scratch: str) -> None:
        self._gfortran, self._scratch = gfortran, scratch
        files: list[Path] = []
        for folder, inner, names in os.walk(Path.cwd()):
            inner[:] = [name for name in inner if name[0] != "." and name != "node_modules"]
            files += (Path(folder, name) for name in names)
        sources = (file for file in files if _SOURCE.fullmatch(file.name) and file.is_file())
        self._texts = {file: _text(file).lower() for file in sources}
        self._included = {name for text in self._texts.values() for name in _INCLUDES.findall(text)}
        self._homes: dict[str, set[Path]] = {}
        for file, text in self._texts.items():
            for names in _DEFINES.findall(text):
                self._homes.setdefault(":".join(filter(None, names)), set()).add(file)
        # Another build's flags and macros may make right what is wrong without them.
        manifest = _text(Path("fpm.toml"))
        has_build = any(_BUILD.fullmatch(file.name) for file in files)
        self._is_sure = not ("macros" in manifest if manifest else has_build)
        self._said: dict[Path, list[str]] = {}

    def findings(self, file: Path) -> list[str]:
        """Each lacks the file's name."""
        if file not in self._said:
            self._said[file] = _unknown("Its modules use each other in a circle")
            self._said[file] = self._compile(file)
        return self._said[file]

    def _compile(self, file: Path) -> list[str]:
        if file.name.lower() in self._included:
            return _unknown("It is a part of the file that includes it. Check that one")
        text = self._texts.get(file, "")
        for name in (*_USES.findall(text), *_EXTENDS.findall(text)):
            homes = self._homes.get("".join(name.split()), set())
            if file not in homes and len(homes) > 1:
                return _unknown(f"Several files define the module {name}")
            for home in () if file in homes else homes:
                if self.findings(home):
                    return _unknown(f"It needs {os.path.relpath(home)}. Check that first")
        argv = [self._gfortran, "-fsyntax-only", "-w", "-fdiagnostics-plain-output", *_flags(file)]
        argv += ["-cpp"] * bool(re.search(r"(?m)^#", text))
        # It writes the modules into its working folder, and looks for them there first.
        done = subprocess.run([*argv, str(file)], cwd=self._scratch, capture_output=True)
        said = done.stderr.decode(errors="replace")
        errors = _ERROR.findall(said)
        for where, line, _, is_fatal, words in errors:
            if where != str(file) or is_fatal:
                return _unknown(f"{Path(where).name}:{line}: {words}")
        if done.returncode and not errors:
            return _unknown(said)
        severity = "error" if self._is_sure else "warning"
        return [f":{line}:{at}: {severity}: {words}" for _, line, at, _, words in errors]


def _flags(file: Path) -> list[str]:
    flags = ["-fcoarray=single", "-ffree-line-length-none", f"-I{Path.cwd() / 'include'}"]
    if top := next((at for at in file.parents if (at / "fpm.toml").is_file()), None):
        manifest = _text(top / "fpm.toml")
        form = re.search(r"source-form\s*=\s*.(\w+)", manifest)
        flags += [f"-I{top / 'include'}", f"-f{form[1] if form else 'free'}-form"]
        flags += [] if re.search(r"implicit-typing\s*=\s*true", manifest) else ["-fimplicit-none"]
    return [flag for flag in flags if flag != "-fdefault-form"]


def _text(file: Path) -> str:
    return file.read_text("utf-8-sig", "replace") if file.is_file() else ""


def _unknown(cause: str) -> list[str]:
    return [f":1:1: unknown: {' '.join(cause.split())}"]


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        project = Project(sys.argv[1], temporary)
        for path in sys.argv[2:]:
            lines = [f"{path}{each}\n" for each in project.findings(Path(path).resolve())]
            sys.stdout.buffer.write(os.fsencode(f"{''.join(lines)}judged {path}\n"))
