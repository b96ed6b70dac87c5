"""The recorded releases. `python scripts/record_release.py COMMIT` adds one, in a folder of:

- `interface.json`: what a program could rely on;
- `setup.json`: the files that `setup` wrote for each agent;
- `state.txt`: a state folder with its workspaces, as one text;
- `state.json`: the ids and the token that a user kept, and what the release said of that state.

Nothing in them is edited by hand. Their signing key and token were made for the recording alone.
"""

import hashlib
import json
import os
import re
import sqlite3
import stat
import sys
from contextlib import closing
from pathlib import Path

HERE = Path(__file__).parent
RELEASES = sorted(path.parent.name for path in HERE.glob("*/interface.json"))
TOP = "/srv/example"
"""Where a release is recorded. It is installed in `venv` there."""
WORKSPACES = ("work", "quiet", "cut")


def recorded(release, name, top=None):
    """One of the JSON files, as it would be had the release run in `top`."""
    text = (HERE / release / f"{name}.json").read_text()
    return json.loads(_moved(text, top) if top else text)


def pack(paths):
    """Each file below a line `=== PATH MODE`. A database is SQL, and a link is its target."""
    parts = []
    for path in sorted(paths):
        mode = "link" if path.is_symlink() else f"{stat.S_IMODE(path.stat().st_mode):o}"
        if mode == "link":
            text = os.readlink(path)
        else:
            text = _dump(path) if path.suffix == ".sqlite3" else path.read_bytes().decode()
        parts.append(f"=== {path.relative_to(TOP)} {mode}\n{text}\n")
    return "".join(parts)


def unpack(release, top):
    """Write the files of `state.txt` below `top`. Signed rows keep the paths that they had."""
    _, *parts = re.split(r"(?m)^=== (\S+) (\w+)\n", (HERE / release / "state.txt").read_text())
    for name, mode, text in zip(parts[::3], parts[1::3], parts[2::3], strict=True):
        path, text = top / _renamed(name, top), text.removesuffix("\n")
        path.parent.mkdir(parents=True, exist_ok=True)
        if mode == "link":
            path.symlink_to(_moved(text, top))
            continue
        if path.suffix == ".sqlite3":
            with closing(sqlite3.connect(path)) as database:
                database.executescript(f"PRAGMA synchronous = OFF;\n{text}")
        else:
            path.write_text(text if name.startswith("exported/") else _moved(text, top))
        path.chmod(int(mode, 8))


def _dump(path):
    with closing(sqlite3.connect(path)) as database:
        pragmas = [
            f"PRAGMA {name} = {database.execute(f'PRAGMA {name}').fetchone()[0]};"
            for name in ("journal_mode", "user_version")
        ]
        return "\n".join([*pragmas, *database.iterdump()])


def _moved(text, top):
    return text.replace(f"{TOP}/venv", sys.prefix).replace(TOP, str(top))


def _renamed(name, top):
    """What a release keeps of a workspace is named by the first digits of this hash."""
    for workspace in WORKSPACES:
        old, new = (
            hashlib.sha256(f"host\0{base}/{workspace}".encode()).hexdigest() for base in (TOP, top)
        )
        for digits in re.findall(r"[0-9a-f]{16,}", name):
            if old.startswith(digits):
                name = name.replace(digits, new[: len(digits)])
    return name
