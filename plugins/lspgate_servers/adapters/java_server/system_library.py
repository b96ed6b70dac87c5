"""The JDK's classes that a source set sees, as jars.

They are named outright. Eclipse's own entry for a JDK ignores `--release`. It is also filled in
while other threads already read it, and a module that they miss then stays missing.
"""

from __future__ import annotations

import re
import string
import tempfile
from collections import defaultdict
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from zipfile import BadZipFile, ZipFile

from .model import Jdk, NoVerdict, SourceSet

_JAVA_EE = re.compile(r"java\.(activation|corba|se\.ee|transaction$|xml\.(bind|ws))")
"""Java 9 and 10 still have these modules, but only for those who ask."""


@dataclass(frozen=True)
class SystemLibrary:
    jdk: Jdk
    """For the sets that name none."""
    recent: Jdk
    """One of version 12 or later. Those before keep older libraries in another form."""
    shared: Path

    def jars(self, own: SourceSet) -> dict[Path, dict[str, str]]:
        """Each with where its sources are."""
        jdk = own.toolchain or self.jdk
        level, home = own.level_on(jdk.level), jdk.home
        if not own.is_release or level >= jdk.level:
            jars = [*home.glob("lib/jrt-fs.jar")]
            jars = jars or sorted([*home.glob("jre/lib/*.jar"), *home.glob("jre/lib/ext/*.jar")])
            return dict.fromkeys(jars, _sources(jdk))
        newest = max(jdk, self.recent, key=lambda each: each.level)
        jars = _signatures(level, newest, self.shared)
        if level in (9, 10) and not own.is_module and "--add-modules" not in own.arguments:
            jars = [jar for jar in jars if not _JAVA_EE.match(jar.stem)]
        sources = _sources(jdk) or _sources(self.recent)
        return {jar: sources and {**sources, "rootpath": jar.stem} for jar in jars}


def _sources(jdk: Jdk) -> dict[str, str]:
    found = filter(Path.is_file, (jdk.home / "lib/src.zip", jdk.home / "src.zip"))
    return next(({"sourcepath": archive.as_posix()} for archive in found), {})


def _signatures(release: int, jdk: Jdk, shared: Path) -> list[Path]:
    """What javac reads for `--release`, as a jar for each module. They are made once.

    One jar for all would not do: once jdtls sees any module, even in a jar on the class path,
    it wants one named `java.base`, or says "Missing system library".
    """
    home, symbols = shared / "releases" / f"{release}-of-{jdk.level}", jdk.home / "lib/ct.sym"
    if not home.is_dir():
        home.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=home.parent) as top:
            new = Path(top, "new")
            new.mkdir()
            with suppress(FileNotFoundError, BadZipFile), ZipFile(symbols) as archive:
                _unpack(archive, release, new)
            if not (new / "java.base.jar").is_file():
                raise NoVerdict(f"{symbols} lacks Java {release}. Install a JDK {release}.")
            with suppress(OSError):  # Another server was quicker.
                new.rename(home)
    return sorted(home.glob("*.jar"))


def _unpack(archive: ZipFile, release: int, folder: Path) -> None:
    """A class is in RELEASES/MODULE, with a digit for each release that has it in that form."""
    digit = (string.digits + string.ascii_uppercase)[release]
    modules = defaultdict(list)
    for name in archive.namelist():
        if found := re.fullmatch(rf"\w*{digit}\w*/([^/]+)/(.+)\.sig", name):
            modules[found[1]].append(found)
    for module, classes in modules.items():
        with ZipFile(folder / f"{module}.jar", "w") as jar:
            for found in classes:
                jar.writestr(f"{found[2]}.class", archive.read(found[0]))
