"""What every kind of build is read into."""

from __future__ import annotations

import os
import re
import subprocess
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

_COMMENT = r"//.*|/\*(?s:.*?)\*/"
_PACKAGE = re.compile(r"(?:^|[\s;)])package\s+([\w$.]+)\s*;")
_LITERAL = r"""|"{3}(?s:.*?)"{3}|"(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])+'"""
_TYPE = re.compile(r"\b(?:class|interface|enum|record)\s+([\w$]+)")
_BUILD_FILES = {"pom.xml", "build.gradle", "build.gradle.kts"}


class NoVerdict(Exception):
    """The message gives the cause and the next step."""


class Outside(NoVerdict):
    """The build does not compile this file."""


@dataclass(frozen=True)
class Jdk:
    home: Path
    level: int

    def program(self, name: str) -> Path:
        return self.home / "bin" / name


@dataclass(frozen=True)
class SourceSet:
    """The sources of one run of the compiler."""

    name: str
    folders: Sequence[Path]
    needs: Sequence[str] = ()
    """The names of all the sets that it sees."""
    jars: Sequence[Path] = ()
    """Also folders of classes."""
    level: int | None = None
    """The version of the language. By default the JDK's."""
    is_release: bool = False
    """As with `--release`, it sees only that version's library."""
    arguments: str = ""
    """Those of the compiler."""
    excludes: Sequence[str] = ()
    package: str = ""
    """That of the files at the top of its folder."""
    fault: str | None = None
    """Why what it depends on is not whole."""
    unbuilt: str | None = None
    """The command that would generate some of its sources, if that has never run."""
    toolchain: Jdk | None = None
    """The JDK that compiles it, if the build names one."""
    is_module: bool = False
    """It compiles a `module-info.java`."""

    def level_on(self, jdk_level: int) -> int:
        """Eclipse's compiler knows none before 8."""
        return max(self.level or jdk_level, 8)


def level_of(text: object) -> int | None:
    found = re.match(r"(?:1\.)?(\d+)", str(text))
    return int(found[1]) if found else None


def release_in(arguments: str) -> str | None:
    found = re.search(r"--release[=\s]+(\d+)", arguments)
    return found[1] if found else None


def package_of(path: Path) -> list[str]:
    found = _PACKAGE.search(_code(path))
    return found[1].split(".") if found else []


def has_other_classes(path: Path) -> bool:
    """Whether one of its outermost classes is not named as the file is."""
    code = _code(path)
    others = (found.start() for found in _TYPE.finditer(code) if found[1] != path.stem)
    return any(code.count("{", 0, at) <= code.count("}", 0, at) for at in others)


def _code(path: Path) -> str:
    try:
        return re.sub(_COMMENT + _LITERAL, " ", path.read_text("utf-8-sig", "replace"))
    except OSError:
        return ""


def sources_in(top: Path, *, other_builds: bool = True) -> Iterator[Path]:
    for folder, subfolders, names in os.walk(top):
        subfolders[:] = sorted(s for s in subfolders if s[0] != "." and s != "node_modules")
        if other_builds or _BUILD_FILES.isdisjoint(names):
            yield from (Path(folder, name) for name in sorted(names) if name.endswith(".java"))
        else:
            subfolders.clear()


def root_of(path: Path) -> tuple[Path, str]:
    """Where a file's package begins. If its folders are named otherwise, its folder and package."""
    package = package_of(path)
    if package and list(path.parent.parts[-len(package) :]) == package:
        return path.parents[len(package)], ""
    return path.parent, ".".join(package)


def generated_in(top: Path) -> list[Path]:
    """The source folders of what the last build generated. Each generator has a folder here."""
    roots: list[Path] = []
    for path in sources_in(top):
        if not any(root in path.parents for root in roots):
            root, package = root_of(path)
            roots += [] if package else [root]
    return roots


def run(argv: Sequence[str | Path], folder: Path, java_home: Path) -> tuple[int, str]:
    """The exit code, and all that it printed."""
    done = subprocess.run(
        list(map(str, argv)),
        cwd=folder,
        env={**os.environ, "JAVA_HOME": str(java_home)},
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
    )
    return done.returncode, done.stdout.decode(errors="replace")


def brief(said: str) -> str:
    return " ".join(said.split())[:600].rstrip(". ")
