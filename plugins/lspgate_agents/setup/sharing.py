"""Keeping the project's settings away from colleagues who may not have lspgate."""

import os
import re
from pathlib import Path

from lspgate.api import Call
from lspgate.api.git import git

_MARK = b"# Added by `lspgate setup`:\n"


async def is_tracked(call: Call, path: Path, top: Path) -> bool:
    """`top` is the checkout that holds the file."""
    return bool((await git(call, "ls-files", "--", str(path), folder=str(top))).output)


async def set_excluded(call: Call, path: Path, top: Path, excluded: bool) -> bool:
    """List a file in this clone's own ignore file, or take it off. True if that changed it."""
    found = (await git(call, "rev-parse", "--git-path", "info/exclude", "--show-prefix")).text
    if not found:
        return False
    name, _, prefix = found.partition("\n")
    file = Path(call.workspace, name)
    pattern = re.sub(r"[][*?\\]", r"\\\g<0>", f"/{prefix}{path.relative_to(top).as_posix()}")
    lines = _MARK + os.fsencode(pattern) + b"\n"
    try:
        old = file.read_bytes() if file.exists() else b""
        if (lines in old) == excluded:
            return False
        ended = old if old.endswith(b"\n") or not old else old + b"\n"
        file.parent.mkdir(exist_ok=True)
        file.write_bytes(ended + lines if excluded else old.replace(lines, b""))
    except OSError:
        return False
    return True
