"""The files that a Codex patch touches."""

import os
import re
import shlex

# Codex trims its markers, so one that is indented counts too.
_FILE = re.compile(r"^[^\S\n]*\*\*\* (?:(?:Add|Delete|Update) File|Move to): (.*)", re.MULTILINE)
_APPLY = re.compile(
    r"""(?:\bcd[ \t]+(?P<folder>'[^'\n]*'|"[^"\n$`\\]*"|[\w./@+-]+)[ \t]*&&\s*)?"""
    r"""\bapply_?patch\b"""
)
_HEREDOC = re.compile(r"""[ \t]*<<[ \t]*(['"])(?P<end>\w+)\1[ \t]*\r?\n""")


def patched_files(patch: str) -> list[str]:
    """In order and once each, with both ends of a move."""
    names = (name.strip() for name in _FILE.findall(patch))
    return list(dict.fromkeys(filter(None, names)))


def files_patched_by(command: str) -> list[str]:
    """The same for the patches in a shell command, which may change folder first."""
    starts = list(_APPLY.finditer(command.partition("*** Begin Patch")[0]))
    if not starts:
        return []
    folder = "".join(shlex.split(starts[-1]["folder"] or ""))
    return [os.path.join(folder, name) for name in patched_files(command)]


def only_patches(command: str) -> bool:
    """Whether a shell command applies one patch and can do nothing else."""
    command = command.strip()
    start = _APPLY.match(command)
    heredoc = start and _HEREDOC.match(command, start.end())
    if not heredoc:
        return False
    *body, last = (line.strip() for line in command[heredoc.end() :].split("\n"))
    return last == heredoc["end"] and last not in body
