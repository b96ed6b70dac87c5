"""Where an export goes: into the answer, or into a file that appears whole or not at all."""

import asyncio
import os
import secrets
import stat
from collections.abc import AsyncIterator, Iterable, Iterator
from contextlib import asynccontextmanager, contextmanager, suppress
from dataclasses import replace
from pathlib import Path
from typing import Any, BinaryIO

from lspgate.api import WORKSPACE_FILE, Attempt, Call, Denial, Failure, Result
from lspgate.api.config import WORKSPACE_FOLDER
from lspgate.api.places import unwritable
from lspgate.system.files import publish, set_mode
from lspgate.system.paths import HOST, real_path

_PIECES_PER_WRITE = 1024
_MAX_ANSWER_BYTES = 256 * 2**20


class Output:
    """Takes text in pieces. Writing gives other calls their turn."""

    def __init__(self, path: str | None = None, stream: BinaryIO | None = None) -> None:
        self._path, self._stream = path, stream
        self._kept: list[bytes] = []
        self._size = 0

    async def write(self, pieces: Iterable[str]) -> None:
        waiting: list[str] = []
        for piece in pieces:
            waiting.append(piece)
            if len(waiting) == _PIECES_PER_WRITE:
                await self._flush(waiting)
        await self._flush(waiting)

    def result(self, media_type: str, summary: str, **data: Any) -> Result:
        """The document itself, or else a word on the file that holds it."""
        if self._path is None:
            text = b"".join(self._kept).decode().removesuffix("\n")
            return Result(text=text, data={**data, "media_type": media_type})
        return Result(text=f"Wrote {self._path}: {summary}", data={**data, "output": self._path})

    async def _flush(self, waiting: list[str]) -> None:
        data = "".join(waiting).encode(errors="replace")
        waiting.clear()
        self._size += len(data)
        if self._stream is not None:
            with _writing(str(self._path)):
                self._stream.write(data)
        elif self._size > _MAX_ANSWER_BYTES:
            too_much = f"The export is over {_MAX_ANSWER_BYTES >> 20} MiB. Name a file with -o."
            raise Failure("bad-request", too_much)
        else:
            self._kept.append(data)
        await asyncio.sleep(0)


@asynccontextmanager
async def output_to(call: Call, path: str | None) -> AsyncIterator[Output]:
    """`path` is an admitted `HostPath`. The file is replaced when the block ends without error."""
    if path is None:
        yield Output()
        return
    target = real_path(path)
    await _authorize(call, target)
    draft = os.path.join(os.path.dirname(target), f".lspgate-{secrets.token_hex(8)}.tmp")
    with _writing(path):
        mode = _mode_to_keep(path)
        stream = open(draft, "xb")  # noqa: SIM115 - a failing `close` must not hide the cause.
    try:
        yield Output(path, stream)
        with _writing(path):
            stream.flush()
            if mode is not None:
                set_mode(stream.fileno(), mode)
            await asyncio.to_thread(os.fsync, stream.fileno())
            stream.close()
            call.host.authenticate(call.caller.token)  # It may have been revoked meanwhile.
            publish(draft, Path(target))
    finally:
        with suppress(OSError):
            stream.close()
        with suppress(OSError):
            os.unlink(draft)


async def _authorize(call: Call, target: str) -> None:
    """The exports are reads, so the pipeline has not asked whether this caller may write."""
    if call.account.role == "reader":
        raise Failure(
            "not-authorized",
            f"{call.account.name} is a reader and may not write {target}. "
            "Leave out -o, and the export is the answer.",
        )
    top = HOST.relative(target, call.workspace).split("/")[0]
    if top in (WORKSPACE_FILE, WORKSPACE_FOLDER, ".git"):
        raise Failure("not-authorized", f"An export may not replace {target}. Name another file.")
    # The owner has a shell anyway. For other accounts this is an edit like any other.
    if call.account.roots is not None:
        on_host = await call.host.enter(replace(call.caller, on="host"))
        ruling = await call.host.ask_gate(on_host, Attempt("edit", "export", "write", [target]))
        if isinstance(ruling, Denial):
            raise Failure("gate", ruling.message, **ruling.data)


def _mode_to_keep(path: str) -> int | None:
    try:
        mode = os.stat(path).st_mode
    except FileNotFoundError:
        return None
    if not stat.S_ISREG(mode):
        raise unwritable(path, "it is a folder, a pipe or a device")
    if not mode & stat.S_IWUSR:
        raise unwritable(path, "it is read-only")
    return stat.S_IMODE(mode)


@contextmanager
def _writing(path: str) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise unwritable(path, error.strerror) from error
