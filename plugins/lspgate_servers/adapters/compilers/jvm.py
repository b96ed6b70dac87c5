"""What Kotlin and Scala share: a build runs in a copy, and only one run uses the cache."""

from __future__ import annotations

import os
import re
import shutil
import sqlite3
import subprocess
import sys
from collections.abc import Callable, Collection, Iterable, Iterator
from pathlib import Path

UTF8 = [f"-D{name}.encoding=UTF-8" for name in ("file", "stdout", "stderr")]


class NoVerdict(Exception):
    """The cause, and the next step."""


def unbuilt(root: Path, extension: str, is_build: Callable[[str], object]) -> Iterator[Path]:
    """The sources, Java's included, that lie under no build file."""
    for folder, inner, names in os.walk(root):
        is_built = any(map(is_build, names))
        inner[:] = [] if is_built else [n for n in inner if n[0] != "." and n != "node_modules"]
        files = (Path(folder, name) for name in names if name.endswith((extension, ".java")))
        yield from filter(Path.is_file, () if is_built else files)


def update_copy(source: Path, copy: Path, outputs: Callable[[Path], Collection[str]]) -> None:
    """`outputs` names what the build writes into a folder. The copy keeps its own of those."""
    copy.mkdir(parents=True, exist_ok=True)
    apart = {".git", "node_modules", *outputs(source)}
    for name in {each.name for each in (*source.glob("*"), *copy.glob("*"))} - apart:
        own, old = source / name, copy / name
        if not old.is_dir():
            old.unlink(missing_ok=True)
        elif own.is_file():
            shutil.rmtree(old)
        if own.is_file():
            shutil.copy2(own, old)
        elif old.is_dir() or (own.is_dir() and own.resolve() not in own.parents):
            update_copy(own, old, outputs)


def program(name: str) -> str:
    found = shutil.which(name)
    if found is None:
        raise NoVerdict(f"The project's build needs `{name}`. Install it and put it on PATH.")
    return found


def run(argv: list[str], folder: Path) -> tuple[int, str]:
    done = subprocess.run(argv, cwd=folder, stdout=subprocess.PIPE, stderr=subprocess.STDOUT)
    text = done.stdout.decode(errors="replace").replace("\r\n", "\n")
    return done.returncode, re.sub(r"\x1b\[[\d;]*\w", "", text)


def main(check: Callable[[Path, Path, Path], Iterable[str]]) -> None:
    """Print the lines of `check(root, cache, compiler)`."""
    cache, compiler = map(Path, sys.argv[1:])
    try:
        cache.mkdir(parents=True, exist_ok=True)
        # The standard library has no other lock that every system frees when its holder dies.
        lock = sqlite3.connect(cache / "lock", timeout=3600)
        lock.execute("BEGIN EXCLUSIVE")
        lines = check(Path.cwd(), cache.resolve(), compiler)
        sys.stdout.buffer.write(os.fsencode("\n".join(lines)))
    except (NoVerdict, OSError) as cause:
        sys.exit(str(cause))
