"""Undoing a repair: only what it provably wrote, and only while nobody has built on it."""

import base64
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from lspgate.api import Call
from lspgate.api.store import Stamp
from lspgate_repairs.later_work import adds_any, index_entries, later_user
from lspgate_repairs.plans import Move, after_moves
from lspgate_repairs.staging import carried, digest
from lspgate_repairs.writes import MOVES_BEGAN, Writes, content, remove_empty_folders, stamps

Stamps = Mapping[str, Stamp | None]


@dataclass(frozen=True)
class Outcome:
    restored: Sequence[str]
    left: Sequence[str]
    """The plan's files that do not hold their old bytes, or are not in their old place."""
    obstacle: str | None = None
    """Why nothing was restored."""


def moves_of(journal: Mapping[str, Any]) -> list[Move]:
    """Its moves. A file is deleted by a move to a name that is removed after the commit."""
    return [Move(*move) for move in (*journal.get("deletions", ()), *journal.get("moves", ()))]


async def roll_back(call: Call, journal: Mapping[str, Any]) -> Outcome:
    files, writes = journal["files"], Writes(call, journal["run"])
    await writes.remove_drafts([*files, *(old for old, _ in moves_of(journal))])
    recorded = writes.recorded()
    moved, obstacle = await _moves_made(call, moves_of(journal), recorded)
    where = {path: after_moves(path, moved, call.place.rules.separator) for path in files}
    before = {path: _decode(saved["before"]) for path, saved in files.items()}
    now = {path: await content(call, where[path]) for path in files}
    changed = {path: data for path, data in now.items() if data != before[path]}
    repaired = [path for path, data in changed.items() if digest(data) == files[path]["after"]]
    found = await stamps(call, [where[path] for path in repaired])
    own = {p: recorded[p] for p in repaired if p in recorded and recorded[p] == found[where[p]]}
    for path, data in changed.items():
        if path not in own and (
            path in repaired or adds_any(journal.get("words", ()), before[path] or b"", data or b"")
        ):
            saved = f"{call.show(path)} holds its change, and someone else may have saved that"
            obstacle = obstacle or saved
    if (own or moved) and not obstacle:
        began = [stamp.modified for stamp in (*own.values(), recorded.get(MOVES_BEGAN)) if stamp]
        obstacle = await _built_on(call, journal, list(own), moved, min(began, default=None))
    if obstacle:
        return Outcome([], list(dict.fromkeys([*changed, *(old for old, _ in moved)])), obstacle)
    restored = []
    for old, new in reversed(moved):
        await call.place.move(await call.place.admit(new), await call.place.admit(old))
        restored.append(old)
    for path, stamp in own.items():
        # Asked again, since a save may come during the rollback too.
        same = await content(call, path) == now[path]
        if same and (await stamps(call, [path]))[path] == stamp:
            await call.place.write(await call.place.admit(path), before[path])
            restored.append(path)
    created = [path for path in files if before[path] is None]
    for path in (*created, *(new for _, new in moves_of(journal))):
        await remove_empty_folders(call, path)
    # The call may already hold the tree's journal, and must see these writes.
    await call.renewed().journal()
    return Outcome(restored, [path for path in changed if path not in restored])


async def _moves_made(
    call: Call, moves: Sequence[Move], recorded: Stamps
) -> tuple[list[Move], str | None]:
    """Those whose target is there, and any reason not to take them back."""
    made, obstacle = [], None
    for old, new in moves:
        at_old, at_new = await call.place.kinds([old, new])
        then, now = recorded.get(new), (await stamps(call, [new]))[new]
        is_own = new in recorded and (then and then.inode) == (now and now.inode)
        if at_new and (is_own or not at_old):
            made.append(Move(old, new))
            if at_old or not is_own:
                obstacle = f"{call.show(old)} has been moved or replaced by someone else"
    return made, obstacle


async def _built_on(
    call: Call, journal: Mapping[str, Any], own: list[str], moved: list[Move], began: int | None
) -> str | None:
    rules, paths = call.place.rules, [*own, *(path for move in moved for path in move)]
    index = await index_entries(call, paths)
    for path in sorted(index.keys() | journal["index"].keys()):
        is_other = index.get(path) != journal["index"].get(path)
        if is_other and any(rules.contains(each, path) for each in paths):
            return f"{call.show(path)} has been staged or committed since"
    arrived = await carried(call.renewed(), [Move(new, old) for old, new in moved])
    planned = {after_moves(path, moved, rules.separator) for path in journal["files"]}
    if began and (user := await later_user(call, journal["words"], began, planned, arrived)):
        return f"{call.show(user)} was saved since, and may rely on it"
    return None


def _decode(saved: str | None) -> bytes | None:
    return None if saved is None else base64.b64decode(saved)
