"""Runs `zig ast-check`, which reads all of a file. A build passes over the code that is not used.

Usage: zig.py ZIG FILE..., in the project's root.
"""

from __future__ import annotations

import os
import re
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path


def check(zig: str, file: str) -> Iterator[str]:
    argv = [zig, "ast-check", "--color", "off", *["--zon"] * file.endswith(".zon")]
    done = subprocess.run(argv, input=Path(file).read_bytes(), capture_output=True)
    said = done.stderr.decode(errors="replace")
    errors = re.findall(r"(?m)^<stdin>(:\d+:\d+: error: .*)", said)
    if done.returncode and (
        cause := _other_version(zig, said) if errors else f"zig failed: {said}"
    ):
        errors = [f":1:1: unknown: {' '.join(cause.split())}"]
    yield from (file + error for error in errors)
    yield f"judged {file}"


def _other_version(zig: str, said: str) -> str | None:
    """An older Zig takes newer syntax and builtins for errors."""
    manifest = Path("build.zig.zon")
    text = manifest.read_text("latin-1") if manifest.is_file() else ""
    if wanted := re.search(r'(?m)^\s*\.minimum_zig_version\s*=\s*"(\d+\.\d+)', text):
        own = subprocess.check_output([zig, "version"], text=True)
        if [*map(int, own.split(".")[:2])] < [*map(int, wanted[1].split("."))]:
            return f"The project wants Zig {wanted[1]}. Put that one on PATH"
    elif builtin := re.search(r"invalid builtin function: '.*'", said):
        return f"{builtin[0]}. It may be a newer Zig's: set minimum_zig_version in build.zig.zon"
    return None


if __name__ == "__main__":
    lines = (line for file in sys.argv[2:] for line in check(sys.argv[1], file))
    sys.stdout.buffer.write(os.fsencode("\n".join(lines)))
