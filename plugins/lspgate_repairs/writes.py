"""A repair's writes, each with a record by which it can be told from anybody else's."""

import asyncio
import json
import os
from collections.abc import Sequence
from contextlib import suppress

from lspgate.api import Call, Failure
from lspgate.api.store import Draft, Drafting, Stamp
from lspgate_paths import POSIX, folders_up
from lspgate_repairs.plans import Move, folder_of
from lspgate_repairs.staging import Rewrite

_FILES_PER_REQUEST = 500
_CHECKS_AT_ONCE = 16
DRAFT = (".lspgate-", ".tmp")
"""How the name of a place's half-written file begins and ends."""
MOVES_BEGAN = "moves"
"""The key of the record whose stamp tells the place's time before the first move."""


def drafting(call: Call) -> Drafting | None:
    place = call.place
    can = place.on_host or place.rules is POSIX
    return place if can and isinstance(place, Drafting) else None


async def stamps(call: Call, paths: Sequence[str]) -> dict[str, Stamp | None]:
    """All are None on a place that has no stamps."""
    found: dict[str, Stamp | None] = dict.fromkeys(paths)
    if place := drafting(call):
        for start in range(0, len(paths), _FILES_PER_REQUEST):
            some = paths[start : start + _FILES_PER_REQUEST]
            found.update(zip(some, await place.stamps(some), strict=True))
    return found


async def content(call: Call, path: str) -> bytes | None:
    if (await call.place.kinds([path]))[0] != "file":
        return None
    return await call.place.read(await call.place.admit(path), call.config.limits.max_file_bytes)


async def remove_empty_folders(call: Call, gone: str) -> None:
    """Those above a path that has gone. The caller's working directory stays."""
    place = call.place
    for folder in folders_up(place.rules, gone, place.boundary(gone))[:-1]:
        if place.rules.contains(folder, place.directory):
            return
        if not await place.remove_folder(folder) and await place.kinds([folder]) != [None]:
            return


class Writes:
    """The record is part of the journal. It has a line for each write and each move, with the
    path that it leads to and the stamp that is found there afterwards.

    A draft's stamp is recorded before the rename, so no crash parts a write from its record.
    Without drafts the record follows the write, and a write that it misses is never undone.
    """

    def __init__(self, call: Call, run: str) -> None:
        self._call, self._run = call, run
        self._file = folder_of(call) / f"writes-{run}.jsonl"
        self.done: list[str] = []
        """The files that this object has written."""

    async def check_replaceable(self, paths: Sequence[str]) -> None:
        """Refuse before the first write if any file cannot be replaced without a loss."""
        if not (place := drafting(self._call)):
            return

        async def attempt(path: str) -> Failure | None:
            try:
                await self._discard(await place.draft(path, b""))
            except Failure as failure:
                return failure
            return None

        for start in range(0, len(paths), _CHECKS_AT_ONCE):
            failures = await asyncio.gather(*map(attempt, paths[start:][:_CHECKS_AT_ONCE]))
            for failure in filter(None, failures):
                if failure.reason != "unwritable" or failure.data.get("full_disk"):
                    raise failure
                raise Failure("gate", failure.message, refusal="unwritable") from failure

    async def write(self, rewrite: Rewrite) -> None:
        call, path, data = self._call, rewrite.path, rewrite.after or b""
        place = drafting(call)
        draft = await place.draft(path, data) if place else None
        try:
            if place and draft is not None:
                self._record(path, (await place.stamps([draft.path]))[0])
            # Many files take a while on a distant place, and an editor may save in that time.
            now = await content(call, path)
            if now == rewrite.before:
                await call.place.write(path, data if draft is None else draft)
                self.done.append(path)
                if draft is None:
                    self._record(path, None)
                return
        except Failure:
            with suppress(Failure):  # The rollback tries again.
                await self._discard(draft)
            raise
        await self._discard(draft)
        if now != data:
            message = f"{call.show(path)} changed while the repair was applied, so plan again."
            raise Failure("gate", message, refusal="stale")

    async def move(self, moves: Sequence[Move]) -> None:
        if moves and (place := drafting(self._call)):
            draft = await place.draft(f"{moves[0].old}.lspgate", b"")
            self._record(MOVES_BEGAN, (await place.stamps([draft.path]))[0])
            await self._discard(draft)
        for old, new in moves:
            self._record(new, (await stamps(self._call, [old]))[old])
            await self._call.place.move(old, new)
            self.done.append(old)

    async def remove_drafts(self, paths: Sequence[str]) -> None:
        """Those beside these paths. Where a place failed midway, their names never came back."""
        place, files = self._call.place, (await self._call.renewed().journal()).files
        folders = set(map(place.rules.parent, paths))
        for path in [each for each in files if each.endswith(DRAFT[1])]:
            folder, name = place.rules.split(path)
            if folder in folders and name.startswith(DRAFT[0]) and self._run not in name:
                await place.write(await place.admit(path), None)

    def recorded(self) -> dict[str, Stamp | None]:
        try:
            # What follows the last line break was torn by the crash.
            lines = self._file.read_bytes().split(b"\n")[:-1]
        except FileNotFoundError:
            return {}
        return {path: stamp and Stamp(*stamp) for path, stamp in map(json.loads, lines)}

    def forget(self) -> None:
        self._file.unlink(missing_ok=True)

    def _record(self, path: str, stamp: Stamp | None) -> None:
        try:
            with self._file.open("a") as stream:
                stream.write(json.dumps([path, stamp]) + "\n")
                stream.flush()
                os.fsync(stream.fileno())
        except OSError as error:
            message = f"{self._file} could not be saved ({error.strerror}). Fix that and try again."
            raise Failure("bad-state", message) from error

    async def _discard(self, draft: Draft | None) -> None:
        if draft is not None:
            await self._call.place.write(draft.path, None)
