"""What is sent to a Windows computer. Users' text travels in base64, and never as script."""

import base64
from collections.abc import Mapping, Sequence
from functools import cache
from pathlib import Path
from subprocess import list2cmdline

from lspgate.remote.dialect import Dialect, Lease
from lspgate.remote.helper import Argument
from lspgate.system.programs import batch_arguments
from lspgate_paths import WINDOWS


class Windows(Dialect):
    rules = WINDOWS
    # It means the same to cmd.exe and to PowerShell, either of which may be sshd's shell.
    command = (
        'powershell -NoProfile -NonInteractive -InputFormat None -Command "Invoke-Expression '
        '([IO.BinaryReader]::new([Console]::OpenStandardInput()).ReadString())"'
    )

    def helper(self, lease: Lease) -> bytes:
        return _opening(lease, ["Lease.cs", "Helper.cs", "Tree.cs"], ["Start-Helper"])

    def program(
        self,
        lease: Lease,
        argv: Sequence[str],
        cwd: str,
        env: Mapping[str, str],
        path: Sequence[str],
    ) -> bytes:
        name, *arguments = argv
        variables = [f"{key}={value}" for key, value in {**env, "PATH": ";".join(path)}.items()]
        # Only the computer knows whether the name is a program or a batch file.
        quoted = [list2cmdline(arguments), batch_arguments(arguments)]
        return _opening(lease, ["Lease.cs"], ["Start-Program", name, cwd, *quoted, *variables])

    def request(self, words: Sequence[Argument]) -> bytes:
        return f"{_encoded(words)}\n".encode()


def _opening(lease: Lease, sources: Sequence[str], call: Sequence[str]) -> bytes:
    """The script with its arguments, as .NET's `BinaryReader` reads a string."""
    watchdog, pid = lease.watchdog or ("", 0)
    given = _encoded(["\n".join(map(_file, sources)), lease.mark, watchdog, str(pid), *call])
    script = f"$given = '{given}'\n{_file('start.ps1')}".encode()
    length, size = bytearray(), len(script)
    while size >= 0x80:
        length.append(size & 0x7F | 0x80)
        size >>= 7
    return bytes([*length, size]) + script


def _encoded(words: Sequence[Argument]) -> str:
    data = (word if isinstance(word, bytes) else word.encode(errors="replace") for word in words)
    return " ".join(base64.b64encode(word).decode() for word in data)


@cache
def _file(name: str) -> str:
    return Path(__file__).with_name(name).read_text()
