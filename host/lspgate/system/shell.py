"""Command lines for the shell in which agents run their hooks."""

import re
import shlex
import sys
from collections.abc import Sequence

_PLAIN = re.compile(r"[\w./:~+-]+", re.ASCII)


def hook_command(program: str, arguments: Sequence[str], for_cmd: bool = False) -> str:
    """Where the program is missing, this never exits with 2 or more: Gemini's denial."""
    if sys.platform == "win32":
        from lspgate.system.windows.files import short_name

        # Some agents mangle any quote, and most disks have a name for each path that needs none.
        words = [word.replace("\\", "/") for word in (program, *arguments)]
        words = [word if _PLAIN.fullmatch(word) else short_name(word) for word in words]
        # cmd.exe passes the line on as it is, and pip's launcher ends its own name at any space.
        if for_cmd and " " in words[0]:
            raise ValueError(f"{program} has a space and no short name, so cmd.exe cannot run it")
        return for_any_windows_shell(words)
    program = shlex.quote(program)
    return f"command -v {program} >/dev/null || exit 0; exec {program} {shlex.join(arguments)}"


def for_any_windows_shell(words: Sequence[str]) -> str:
    """One line for Git Bash, PowerShell and cmd.exe. Which an agent takes depends on the machine.

    PowerShell would print a first word that begins with a quote, so quotes go around each name.
    Raises `ValueError` for a word that one of them would expand.
    """
    for word in words:
        if found := re.search(r'["$%`“”„\r\n]', word):
            raise ValueError(f"{word} has a {found[0]!r}, which a Windows shell would expand")
    program, *arguments = (word.replace("\\", "/") for word in words)
    names = "/".join(_quoted(name) if name else "" for name in program.split("/"))
    return " ".join([names, *map(_quoted, arguments)])


def _quoted(word: str) -> str:
    return word if _PLAIN.fullmatch(word) else f'"{word}"'


def shell_argv(command: str) -> list[str]:
    if sys.platform == "win32":
        return ["powershell", "-NoProfile", "-NonInteractive", "-Command", command]
    return ["/bin/sh", "-c", command]
