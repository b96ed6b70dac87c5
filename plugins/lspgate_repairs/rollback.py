"""Undoing a repair: only what it provably wrote, and only while nobody has built on it."""

import base64
import hashlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from lspgate.api import Call
from lspgate.api.store import Stamp
from lspgate_repairs.later_work import adds_any, index_entries, later_user
from lspgate_repairs.writes import Writes, content, stamps


@dataclass(frozen=True)
class Outcome:
    restored: Sequence[str]
    left: Sequence[str]
    """The plan's files that do not hold their old bytes."""
    obstacle: str | None = None
    """Why nothing was restored."""


async def roll_back(call: Call, journal: Mapping[str, Any]) -> Outcome:
    files, recorded = journal["files"], Writes(call, journal["run"]).recorded()
    before = {path: base64.b64decode(saved["before"]) for path, saved in files.items()}
    now = {path: await content(call, path) for path in files}
    changed = {path: data for path, data in now.items() if data != before[path]}
    repaired = [path for path, data in changed.items() if _digest(data) == files[path]["after"]]
    own = {
        path: stamp
        for path, stamp in (await stamps(call, repaired)).items()
        if path in recorded and recorded[path] == stamp
    }
    for path, data in changed.items():
        if path not in own and (
            path in repaired or adds_any(journal.get("words", ()), before[path], data or b"")
        ):
            obstacle = f"{call.show(path)} holds its change, and someone else may have saved that"
            return Outcome([], list(changed), obstacle)
    if own and (built_on := await _built_on(call, journal, own)):
        return Outcome([], list(changed), built_on)
    restored = []
    for path, stamp in own.items():
        # Asked again, since a save may come during the rollback too.
        same = await content(call, path) == now[path]
        if same and (await stamps(call, [path]))[path] == stamp:
            await call.place.write(await call.place.admit(path), before[path])
            restored.append(path)
    # The call may already hold the tree's journal, and must see these writes.
    await call.renewed().journal()
    return Outcome(restored, [path for path in changed if path not in restored])


async def _built_on(
    call: Call, journal: Mapping[str, Any], own: Mapping[str, Stamp | None]
) -> str | None:
    index = await index_entries(call, list(own))
    for path in own:
        if index.get(path) != journal["index"].get(path):
            return f"{call.show(path)} has been staged or committed since"
    times = [stamp.modified for stamp in own.values() if stamp]
    if times and (user := await later_user(call, journal["words"], min(times), journal["files"])):
        return f"{call.show(user)} was saved since, and may rely on it"
    return None


def _digest(data: bytes | None) -> str | None:
    return None if data is None else hashlib.sha256(data).hexdigest()
