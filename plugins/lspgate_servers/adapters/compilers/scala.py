"""Compiles a Scala project with sbt, offline and in a copy, or with scalac if it has no build.

Usage: scala.py CACHE SCALAC, in the project's root.
"""

from __future__ import annotations

import os
import platform
import re
import shutil
import sys
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from . import jvm
else:
    sys.path.append(os.path.dirname(__file__))  # `python -I` leaves the script's folder out.
    import jvm

_OTHER_BUILDS = re.compile(r"pom\.xml|build\.(gradle|mill|sc).*|BUILD(\.bazel)?|bleep\.yaml")
_OF_SCALA_3 = r"^-- (?:\[\w+\] )?.*?Error: (.+\.scala):(\d+):(\d+).*\n((?: *\d* *\|.*\n)*)"
_OF_SCALA_2 = r"^(\S.*?\.(?:scala|java|sbt)):(\d+):(?:(\d+):| error:) (.*(?:\n (?:found|requ).*)*)"
_JAVA = ["-XX:TieredStopAtLevel=1", *jvm.UTF8]

Error = tuple[str, str, int, str]
"""The file, line, column and message."""


def with_sbt(root: Path, cache: Path) -> tuple[list[Error], list[str]]:
    def outputs(folder: Path) -> list[str]:
        """With these sbt compiles only what has changed. Under `src` it is a package's name."""
        return [] if "src" in folder.relative_to(root).parts else ["target"]

    sbt, copy = jvm.program("sbt"), cache / "copy" / root.name
    jvm.update_copy(root, copy, outputs)
    shutil.copy2(Path(__file__).with_name("lspgate.sbt"), copy)
    # With no names to look up, not even its launcher downloads anything.
    (cache / "hosts").write_text(f"127.0.0.1 localhost {platform.node()}\n")
    os.environ.update(COURSIER_MODE="offline", SBT_NATIVE_CLIENT="false")
    argv = [sbt, "--batch", f"-Djdk.net.hosts.file={cache / 'hosts'}", "-Dsbt.offline=true"]
    argv += ["-Dsbt.color=false", "-Dsbt.supershell=false", "-Dsbt.server.autostart=false"]
    properties = root / "project/build.properties"
    if properties.is_file() and re.search(rb"sbt\.version\s*=\s*2", properties.read_bytes()):
        argv.append("--server")  # Or else it would leave one running.
    code, said = jvm.run([*argv, "lspgateCheck"], copy)
    failures = "".join(re.findall(r"(?m)^\[error\] (.*\n)", said))
    errors = [(os.path.relpath(copy / e[0], copy), *e[1:]) for e in _errors(failures)]
    if code and not (errors and all((root / error[0]).is_file() for error in errors)):
        raise jvm.NoVerdict(f"The build fails offline. Run `sbt Test/compile`.\n{failures or said}")
    return errors, re.findall(r"lspgate passed \$\{BASE\}/(.+)", said)


def with_scalac(root: Path, cache: Path, scalac: Path) -> tuple[list[Error], list[str]]:
    sources = jvm.unbuilt(root, ".scala", lambda n: n == "build.sbt" or _OTHER_BUILDS.fullmatch(n))
    texts = {str(file): file.read_text("utf-8-sig", "replace") for file in sources}
    if any(map(_OTHER_BUILDS.fullmatch, os.listdir(root))) or "//> using" in str(texts):
        raise jvm.NoVerdict(
            "Of Scala's builds only sbt's is read. Name `metals` under [languages]."
        )
    names = (name.replace("\\", "/") for name in texts)
    (cache / "sources").write_text("\n".join(f'"{name}"' for name in names), "utf-8")
    prefix = scalac.parents[1]
    if (inner := prefix / "libexec/scala3/bin" / scalac.name).is_file():
        # conda's is not activated, since sbt must keep the user's JDK.
        scalac, os.environ["JAVA_HOME"] = inner, str(prefix / "lib/jvm")
    argv = [str(scalac), "-nowarn", "-d", str(cache / "classes.jar")]
    os.environ.update(NO_COLOR="1", CLASSPATH="")
    code, said = jvm.run([*argv, f"@{cache / 'sources'}"], cache)
    errors = _errors(said)
    if code and not errors:
        raise jvm.NoVerdict(f"scalac failed:\n{said}")
    own = re.findall(r"\b(?:package|object|val) +(\w+)", " ".join(texts.values()))
    for file, line, *_ in errors:
        named = re.match(r"\s*import +([a-z]\w*)\.", texts[file].split("\n")[int(line) - 1])
        if named and named[1] not in ("scala", "java", *own):
            raise jvm.NoVerdict(f"{Path(file).name} imports a library, and no build.sbt names it.")
    return errors, [] if code else [*texts]


def _errors(said: str) -> list[Error]:
    found = [(f, n, int(at or 1), text) for f, n, at, text in re.findall(_OF_SCALA_2, said, re.M)]
    for file, line, offset, frame in re.findall(_OF_SCALA_3, said, re.M):
        words = re.split(r"\|(?:\s*longer explanation|-{9})", frame.partition("^\n")[2] or frame)[0]
        found.append((file, line, int(offset) + 1, re.sub(r"(?m)^ *\|", "", words)))
    return found


def check(root: Path, cache: Path, scalac: Path) -> list[str]:
    os.environ["JAVA_OPTS"] = " ".join([*_JAVA, os.environ.get("JAVA_OPTS", "")])
    is_sbt = any(root.glob("*.sbt")) or (root / "project/build.properties").is_file()
    errors, judged = with_sbt(root, cache) if is_sbt else with_scalac(root, cache, scalac)
    lines = [f"{f}:{line}:{at}: {' '.join(text.split())}" for f, line, at, text in errors]
    return [*dict.fromkeys(lines), *(f"judged {file}" for file in judged)]


if __name__ == "__main__":
    jvm.main(check)
