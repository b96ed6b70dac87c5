"""Many packages start their program by a shell script that leaves the prefix unquoted.

That fails where the path has a space, as lspgate's data folder does on macOS.
"""

from __future__ import annotations

import os
import re
import shlex
import shutil
from pathlib import Path

_SHELL = re.compile(rb"#!.*\b(ba)?sh\b")
_FOLDER = r"(?:\$\w+|\$\{\w+\})(?=/)"
_QUOTED = r""""(?:\\.|[^"\\\n])*"|'[^'\n]*'"""


def quote(prefix: Path) -> None:
    own = str(prefix)
    if shlex.quote(own) == own:
        return
    bare = re.compile(rf"({re.escape(own)})|({_FOLDER})|{_QUOTED}")
    for script in (*prefix.glob("bin/*"), *prefix.glob("etc/conda/activate.d/*.sh")):
        if script.is_symlink() or not script.is_file():
            continue
        with script.open("rb") as file:
            if not (_SHELL.match(file.readline(200)) or script.suffix == ".sh"):
                continue
        old = os.fsdecode(script.read_bytes())
        new = bare.sub(lambda m: shlex.quote(own) if m[1] else f'"{m[2]}"' if m[2] else m[0], old)
        if new != old:  # It may be a hard link into the cache.
            draft = script.with_name(f"{script.name}~")
            draft.write_bytes(os.fsencode(new))
            shutil.copymode(script, draft)
            draft.replace(script)
