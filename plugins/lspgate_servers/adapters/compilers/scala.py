"""Compiles a Scala project with sbt, offline and in a copy, or with scalac if it has no build.

Usage: scala.py CACHE SCALAC, in the project's root.
"""

from __future__ import annotations

import os
import platform
import re
import shutil
import sqlite3
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

_OTHER_BUILDS = re.compile(r"pom\.xml|build\.(gradle|mill|sc).*|BUILD(\.bazel)?|bleep\.yaml")
_OF_SCALA_3 = r"^-- (?:\[\w+\] )?.*?Error: (.+\.scala):(\d+):(\d+).*\n((?: *\d* *\|.*\n)*)"
_OF_SCALA_2 = r"^(\S.*?\.(?:scala|java|sbt)):(\d+):(?:(\d+):| error:) (.*(?:\n (?:found|requ).*)*)"
_JAVA = ["-XX:TieredStopAtLevel=1", "-Dfile.encoding=UTF-8", "-Dstdout.encoding=UTF-8"]
_JAVA += ["-Dstderr.encoding=UTF-8"]

Error = tuple[str, str, int, str]
"""The file, line, column and message."""


class NoVerdict(Exception):
    """The cause, and the next step."""


def with_sbt(root: Path, cache: Path) -> tuple[list[Error], list[str]]:
    sbt, copy = shutil.which("sbt"), cache / "copy" / root.name
    if sbt is None:
        raise NoVerdict("The project's build needs `sbt`. Install it and put it on PATH.")
    _mirror(root, copy)
    shutil.copy2(Path(__file__).with_name("lspgate.sbt"), copy)
    # With no names to look up, not even its launcher downloads anything.
    (cache / "hosts").write_text(f"127.0.0.1 localhost {platform.node()}\n")
    os.environ.update(COURSIER_MODE="offline", SBT_NATIVE_CLIENT="false")
    argv = [sbt, "--batch", f"-Djdk.net.hosts.file={cache / 'hosts'}", "-Dsbt.offline=true"]
    argv += ["-Dsbt.color=false", "-Dsbt.supershell=false", "-Dsbt.server.autostart=false"]
    properties = root / "project/build.properties"
    if properties.is_file() and re.search(rb"sbt\.version\s*=\s*2", properties.read_bytes()):
        argv.append("--server")  # Or else it would leave one running.
    code, said = _run([*argv, "lspgateCheck"], copy)
    failures = "".join(re.findall(r"(?m)^\[error\] (.*\n)", said))
    errors = [(os.path.relpath(copy / e[0], copy), *e[1:]) for e in _errors(failures)]
    if code and not (errors and all((root / error[0]).is_file() for error in errors)):
        raise NoVerdict(f"The build fails offline. Run `sbt Test/compile`.\n{failures or said}")
    return errors, re.findall(r"lspgate passed \$\{BASE\}/(.+)", said)


def with_scalac(root: Path, cache: Path, scalac: Path) -> tuple[list[Error], list[str]]:
    texts = {str(file): file.read_text("utf-8-sig", "replace") for file in _sources(root)}
    if any(map(_OTHER_BUILDS.fullmatch, os.listdir(root))) or "//> using" in str(texts):
        raise NoVerdict("Of Scala's builds only sbt's is read. Name `metals` under [languages].")
    names = (name.replace("\\", "/") for name in texts)
    (cache / "sources").write_text("\n".join(f'"{name}"' for name in names), "utf-8")
    prefix = scalac.parents[1]
    if (inner := prefix / "libexec/scala3/bin" / scalac.name).is_file():
        # conda's is not activated, since sbt must keep the user's JDK.
        scalac, os.environ["JAVA_HOME"] = inner, str(prefix / "lib/jvm")
    argv = [str(scalac), "-nowarn", "-d", str(cache / "classes.jar")]
    os.environ.update(NO_COLOR="1", CLASSPATH="")
    code, said = _run([*argv, f"@{cache / 'sources'}"], cache)
    errors = _errors(said)
    if code and not errors:
        raise NoVerdict(f"scalac failed:\n{said}")
    own = re.findall(r"\b(?:package|object|val) +(\w+)", " ".join(texts.values()))
    for file, line, *_ in errors:
        named = re.match(r"\s*import +([a-z]\w*)\.", texts[file].split("\n")[int(line) - 1])
        if named and named[1] not in ("scala", "java", *own):
            raise NoVerdict(f"{Path(file).name} imports a library, and no build.sbt names it.")
    return errors, [] if code else [*texts]


def _errors(said: str) -> list[Error]:
    found = [(f, n, int(at or 1), text) for f, n, at, text in re.findall(_OF_SCALA_2, said, re.M)]
    for file, line, offset, frame in re.findall(_OF_SCALA_3, said, re.M):
        words = re.split(r"\|(?:\s*longer explanation|-{9})", frame.partition("^\n")[2] or frame)[0]
        found.append((file, line, int(offset) + 1, re.sub(r"(?m)^ *\|", "", words)))
    return found


def _sources(root: Path) -> Iterator[Path]:
    """Those that belong to no build."""
    for folder, inner, names in os.walk(root):
        is_built = "build.sbt" in names or any(map(_OTHER_BUILDS.fullmatch, names))
        inner[:] = [] if is_built else [n for n in inner if n[0] != "." and n != "node_modules"]
        files = (Path(folder, n) for n in names if n.endswith((".scala", ".java")) and not is_built)
        yield from filter(Path.is_file, files)


def _mirror(source: Path, copy: Path, is_source: bool = False) -> None:
    """The copy keeps its own `target` folders, so that sbt compiles only what has changed."""
    copy.mkdir(parents=True, exist_ok=True)
    apart = {".git", "node_modules", *(() if is_source else ("target",))}
    for name in {each.name for each in (*source.glob("*"), *copy.glob("*"))} - apart:
        own, old = source / name, copy / name
        if not old.is_dir():
            old.unlink(missing_ok=True)
        elif own.is_file():
            shutil.rmtree(old)
        if own.is_file():
            shutil.copy2(own, old)
        elif old.is_dir() or (own.is_dir() and own.resolve() not in own.parents):
            _mirror(own, old, is_source or name == "src")


def _run(argv: list[str], folder: Path) -> tuple[int, str]:
    os.environ["JAVA_OPTS"] = " ".join([*_JAVA, os.environ.get("JAVA_OPTS", "")])
    done = subprocess.run(argv, cwd=folder, stdout=subprocess.PIPE, stderr=subprocess.STDOUT)
    text = done.stdout.decode(errors="replace").replace("\r\n", "\n")
    return done.returncode, re.sub(r"\x1b\[[\d;]*\w", "", text)


def main(cache: Path, scalac: Path) -> None:
    cache.mkdir(parents=True, exist_ok=True)
    root, cache = Path.cwd(), cache.resolve()
    lock = sqlite3.connect(cache / "lock", timeout=3600)  # It is freed when its holder dies.
    lock.execute("BEGIN EXCLUSIVE")
    is_sbt = any(root.glob("*.sbt")) or (root / "project/build.properties").is_file()
    errors, judged = with_sbt(root, cache) if is_sbt else with_scalac(root, cache, scalac)
    lines = [f"{f}:{line}:{at}: {' '.join(text.split())}" for f, line, at, text in errors]
    lines = [*dict.fromkeys(lines), *(f"judged {file}" for file in judged)]
    sys.stdout.buffer.write(os.fsencode("\n".join(lines)))


if __name__ == "__main__":
    try:
        main(*map(Path, sys.argv[1:]))
    except (NoVerdict, OSError) as cause:
        sys.exit(str(cause))
