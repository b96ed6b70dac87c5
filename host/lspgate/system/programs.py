"""Finding and starting programs."""

import errno
import os
import re
import sys
from collections.abc import Mapping, Sequence

_PLAIN = re.compile(r"[\w./:\\@+-]+", re.ASCII)
# npm writes NAME, NAME.cmd and NAME.ps1 side by side. Windows can start only the second.
_ENDINGS = (".exe", ".com", ".cmd", ".bat")
_LINE = "LSPGATE_LINE"

NEEDED = re.compile(
    r"SYSTEM(ROOT|DRIVE)|WINDIR|COMSPEC|PATHEXT|TE?MP|USER(PROFILE|NAME|DOMAIN)|HOME(DRIVE|PATH)"
    r"|(LOCAL)?APPDATA|PROGRAMDATA|(COMMON)?PROGRAM(FILES(\(X86\))?|W6432)|PROCESSOR_\w+|OS"
    r"|INCLUDE|LIB(PATH)?|NUMBER_OF_PROCESSORS"
    if sys.platform == "win32"
    else "(?!)"
)
"""The variables without which this system's programs fail."""


def find(name: str, folders: Sequence[str]) -> str | None:
    """Where only a file that is not executable exists, starting it gives the clearer error."""
    is_whole = sys.platform != "win32" or name.lower().endswith(_ENDINGS)
    names = [name] if is_whole else [name + ending for ending in _ENDINGS]
    files = [os.path.join(folder, name) for folder in folders for name in names]
    files = list(filter(os.path.isfile, files))
    return next((file for file in files if os.access(file, os.X_OK)), files[0] if files else None)


def as_started(
    argv: Sequence[str], cwd: str, env: Mapping[str, str]
) -> tuple[Sequence[str], Mapping[str, str]]:
    """Windows would search the daemon's PATH, and let cmd.exe read a batch file's arguments."""
    if sys.platform != "win32":
        return argv, env
    env = {key: value for key, value in os.environ.items() if NEEDED.fullmatch(key)} | dict(env)
    # Or a shim's `node` could be the project's node.cmd.
    env["NoDefaultCurrentDirectoryInExePath"] = "1"
    folders = [cwd] if os.path.dirname(argv[0]) else env.get("PATH", "").split(os.pathsep)
    if (program := find(argv[0], folders)) is None:
        raise FileNotFoundError(errno.ENOENT, os.strerror(errno.ENOENT), argv[0])
    words = [os.path.normpath(program), *argv[1:]]
    if not program.lower().endswith((".cmd", ".bat")):
        return words, env
    if re.search(r"[\r\n]", line := batch_arguments(words)):
        raise OSError(errno.EINVAL, "a batch file cannot take a line break", program)
    # Through a variable, the line is neither quoted again nor searched for %NAME%.
    shell = os.path.join(env["SYSTEMROOT"], "System32", "cmd.exe")
    return [shell, "/d", "/v:off", "/c", f"%{_LINE}%"], env | {_LINE: line}


def batch_arguments(arguments: Sequence[str]) -> str:
    """Quoted so that cmd.exe sees no operator, and the program behind a shim gets each as it is."""

    def quoted(text: str) -> str:
        # cmd.exe knows no `\\"`, but `""` keeps it inside the quotes, and programs read it as one.
        doubled = re.sub(r'(\\*)("|\Z)', r"\1\1\2\2", text)
        return text if _PLAIN.fullmatch(text) else f'"{doubled}"'

    return " ".join(map(quoted, arguments))
