"""A line for PowerShell or cmd.exe, respelled as the line for `sh` that does the same to files.

No hook says which shell a tool runs, so a line for Git Bash has to keep its meaning too.
"""

import base64
import re
from contextlib import suppress

_SAME = {
    "cat": "get-content gc type",
    "rm": "remove-item ri del erase",
    "cp": "copy-item cpi copy",
    "grep": "select-string sls findstr",
    "ls": "get-childitem gci dir get-item gi test-path resolve-path get-filehash get-acl",
    "echo": "write-output write-host",
    "cd": "set-location sl chdir pushd",
    "diff": "compare-object fc",
}
_NAMES = {name: same for same, names in _SAME.items() for name in (same, *names.split())}
_OPTIONS = re.compile(r"\s(-(Literal)?Path|-Force|-Raw|/[fqy])(?=\s|$)", re.IGNORECASE)

_QUOTED = r"""'[^']*'|"[^"]*\""""
_COMMAND = re.compile(rf"(?:{_QUOTED}|[^;|&(){{}}\n])+")
_FIRST_WORD = re.compile(rf"\s*(?:\$[\w:]+\s*=\s*|@|call\s+)?((?:{_QUOTED}|\S)+)(.*)", re.I | re.S)
_SCRIPT = re.compile(r"\s(?:/{1,2}[ck]|-c\w*|(-e(?:c|n\w*)?))\s+(.*)", re.I | re.S)
_MAX_DEPTH = 4


def as_sh(line: str, depth: int = 0) -> str:
    line = re.sub(r"[`^\\]\r?\n", " ", line).replace("\\", "/")
    line = re.sub(r"^\s*&\s*", "", line)  # PowerShell's call operator
    line = _unquoted("{}", ";", line)
    return _COMMAND.sub(lambda found: _command(found[0], depth), line)


def _command(text: str, depth: int) -> str:
    if not (found := _FIRST_WORD.match(text)):
        return text
    first, rest = found.groups()
    name = re.sub("['\"]", "", first).rpartition("/")[2].lower().removesuffix(".exe")
    if name in ("cmd", "pwsh", "powershell") and depth < _MAX_DEPTH:
        return as_sh(_script(rest), depth + 1)
    if name in ("git", "lspgate"):
        return name + rest
    text = _NAMES[name] + _OPTIONS.sub("", rest) if name in _NAMES else text
    return _unquoted(",", " ", text)


def _unquoted(signs: str, replacement: str, text: str) -> str:
    return re.sub(f"({_QUOTED})|[{signs}]", lambda found: found[1] or replacement, text)


def _script(arguments: str) -> str:
    """What a shell with these arguments runs."""
    if not (found := _SCRIPT.search(arguments)):
        return arguments
    script = found[2].strip()
    if re.fullmatch(_QUOTED, script):
        script = script[1:-1]
    if found[1]:
        with suppress(ValueError):
            return base64.b64decode(script).decode("utf-16-le")
    return script
