"""Linux, macOS and the BSDs, through `sh`."""

import os
from collections.abc import Mapping, Sequence
from functools import cache
from pathlib import Path

from lspgate.remote.dialect import Dialect, Lease
from lspgate.remote.helper import Argument
from lspgate_paths import POSIX

READ_A_LINE = 'IFS= read -r line && eval "$line"'
_MARK = "LSPGATE_REMOTE_LEASE"
_NEWLINE = b'nl=$(printf "\\n."); nl=${nl%.}'
_ESCAPES = [chr(n) if 32 <= n < 127 and n not in b"'\\" else f"\\0{n:03o}" for n in range(256)]
_ARGUMENT_BYTES = 16 * 2**10


class Posix(Dialect):
    rules = POSIX
    command = f"exec sh -c '{READ_A_LINE}'"

    def helper(self, lease: Lease) -> bytes:
        return _launch(lease, "/", {}, ["sh", "-c", _script(), "lspgate"])

    def program(
        self,
        lease: Lease,
        argv: Sequence[str],
        cwd: str,
        env: Mapping[str, str],
        path: Sequence[str],
    ) -> bytes:
        return _launch(lease, cwd, {**env, "PATH": ":".join(path)}, argv)

    def request(self, words: Sequence[Argument]) -> bytes:
        spelled = [_data(word) if isinstance(word, bytes) else _quote(word) for word in words]
        return b" ".join(spelled) + b"\n"


def _launch(lease: Lease, cwd: str, env: Mapping[str, str], argv: Sequence[str]) -> bytes:
    steps = [_NEWLINE]
    if lease.watchdog is not None:
        mark, pid = lease.watchdog
        steps.append(
            f"grep -qs {mark} /proc/{pid}/environ || {{ [ ! -e /proc/self ] && kill -0 {pid}; }}"
            " || { echo it is not the same run of the system >&2; exit 1; }".encode()
        )
    variables = (_quote(f"{key}={value}") for key, value in {**env, _MARK: lease.mark}.items())
    steps += [
        f'echo "{lease.mark}$$"'.encode(),
        b"cd %s || exit 126" % _quote(cwd),
        b"export " + b" ".join(variables),
        b"exec " + b" ".join(map(_quote, argv)),
    ]
    return b"; ".join(steps) + b"\n"


def _quote(text: str) -> bytes:
    """One word on one line, which the shell takes as it is."""
    return b"'" + os.fsencode(text).replace(b"'", b"'\\''").replace(b"\n", b"'\"$nl\"'") + b"'"


def _data(data: bytes) -> bytes:
    """Any bytes as arguments for `printf %b`, each short enough for any system."""
    chunks = (data[at : at + _ARGUMENT_BYTES] for at in range(0, len(data), _ARGUMENT_BYTES))
    # By a table, since a large file would otherwise hold up the heartbeat.
    escaped = (chunk.decode("latin-1").translate(_ESCAPES).encode() for chunk in chunks)
    return b" ".join(b"'%s'" % chunk for chunk in escaped)


@cache
def _script() -> str:
    return Path(__file__).with_name("helper.sh").read_text()
