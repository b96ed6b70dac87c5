"""Finding the files of jdtls, and the JDKs. Its own need not be the project's."""

from __future__ import annotations

import os
import re
import shutil
from pathlib import Path

from .model import Jdk, NoVerdict, level_of

_SERVER_LEVEL = 21
# From the prefix of its program: as released, and by conda, Homebrew, Linux packages and Mason.
_HOMES = (".", "libexec/jdtls", "libexec", "share/java/jdtls", "share/jdtls", "jdtls")
_JDKS_BESIDE = ("lib/jvm", "Library/lib/jvm", "Library")
_JDKS = (
    "usr/lib/jvm/*",
    "Library/Java/JavaVirtualMachines/*/Contents/Home",
    "opt/homebrew/opt/openjdk*/libexec/openjdk.jdk/Contents/Home",
    "usr/local/opt/openjdk*/libexec/openjdk.jdk/Contents/Home",
    "Program Files/*/jdk*",
)
_OWN_JDKS = (
    ".sdkman/candidates/java/*",
    ".jdks/*",
    ".asdf/installs/java/*",
    ".local/share/mise/installs/java/*",
)


class Tools:
    def __init__(self, program: str) -> None:
        prefix = Path(program).resolve().parent.parent
        homes = (prefix / inside for inside in _HOMES)
        home = next((home for home in homes if (home / "bin/jdtls.py").is_file()), None)
        if home is None:
            raise NoVerdict(
                f"{program} has no bin/jdtls.py beside it. Run `lspgate server install jdtls`."
            )
        self.home = home.resolve()
        javac, top = shutil.which("javac"), Path(prefix.anchor)
        chosen = [Path(os.environ["JAVA_HOME"])] if os.environ.get("JAVA_HOME") else []
        chosen += [Path(javac).resolve().parent.parent] if javac else []
        beside = [prefix / inside for inside in _JDKS_BESIDE]
        others = [at for pattern in _JDKS for at in top.glob(pattern)]
        others += [at for pattern in _OWN_JDKS for at in Path.home().glob(pattern)]
        rest = sorted(_jdks(others), key=lambda jdk: -jdk.level)
        self._jdks = [*_jdks([*chosen, *beside]), *rest]
        fit = [jdk for jdk in (*_jdks(beside), *self._jdks) if jdk.level >= _SERVER_LEVEL]
        if not fit:
            raise NoVerdict(
                f"jdtls needs a JDK of version {_SERVER_LEVEL} or later, and none was found. "
                "Install one, or run `lspgate server install jdtls`, which brings its own."
            )
        self.server_jdk = fit[0]

    def jdk(self, level: int = 8, *, is_release: bool = False) -> Jdk:
        """The user's own, if it knows this version of the language. Or else one that does.

        Only a JDK of that very version has just the library that `--release` allows.
        """
        exact = [jdk for jdk in self._jdks if is_release and jdk.level == level]
        newest = max(self._jdks, key=lambda jdk: jdk.level)
        return next((jdk for jdk in (*exact, *self._jdks) if jdk.level >= level), newest)

    def plugins(self, *names: str) -> list[Path]:
        return [jar for name in names for jar in self.home.glob(f"plugins/{name}_*.jar")]


def _jdks(homes: list[Path]) -> list[Jdk]:
    found = []
    for home in homes:
        if (home / "release").is_file() and shutil.which("javac", path=str(home / "bin")):
            version = re.search(r'JAVA_VERSION="(.*)', (home / "release").read_text("latin-1"))
            found.append(Jdk(home.resolve(), level_of(version and version[1]) or 0))
    return found
