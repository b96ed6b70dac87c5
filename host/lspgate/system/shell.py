"""Command lines for the shell in which agents run their hooks."""

import shlex
from collections.abc import Sequence


def hook_command(program: str, arguments: Sequence[str]) -> str:
    """Where the program is missing, this does nothing. Gemini would take that for a denial."""
    program = shlex.quote(program)
    return f"command -v {program} >/dev/null || exit 0; exec {program} {shlex.join(arguments)}"


def shell_argv(command: str) -> list[str]:
    return ["/bin/sh", "-c", command]
