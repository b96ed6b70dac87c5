"""Earlier versions of a pack: those that lspgate has loaded here, and those in git."""

import hashlib
import logging
from collections.abc import Mapping, Sequence
from typing import Any

from lspgate.api import Call, Failure, Store
from lspgate.api.git import git
from lspgate_rules.model import Pack
from lspgate_rules.packs import FOLDER, parse_pack

log = logging.getLogger(__name__)

Definitions = Mapping[str, Mapping[str, Any]]

_COMMITS = 200


def remember(call: Call, packs: Sequence[Pack]) -> None:
    loaded = [pack for pack in packs if not pack.error]
    try:
        known = _store(call).read() if loaded else {}
        if any(known.get(p.id, {}).get(p.version) != p.definitions for p in loaded):
            with _store(call).edit() as records:
                for pack in loaded:
                    records.setdefault(pack.id, {})[pack.version] = pack.definitions
    except Failure as failure:
        # Only `rules diff` needs the record, and it reports the same fault.
        log.warning("pack versions were not recorded: %s", failure.message)


async def versions_of(call: Call, pack_id: str, wanted: set[str]) -> dict[str, Definitions]:
    """The known versions. git is searched only while one of `wanted` is missing."""
    known: dict[str, Definitions] = _store(call).read().get(pack_id, {})
    if wanted <= known.keys():
        return known
    history = await git(call, "log", f"-{_COMMITS}", "--format=", "--raw", "--no-abbrev", FOLDER)
    blobs = (line.split()[3] for line in history.text.splitlines() if line)
    for blob in dict.fromkeys(blobs):
        pack = parse_pack(blob, (await git(call, "cat-file", "blob", blob)).output)
        if pack.id == pack_id and pack.version is not None:
            known.setdefault(pack.version, pack.definitions)
        if wanted <= known.keys():
            break
    return known


def _store(call: Call) -> Store:
    where = f"{call.place.name}\0{call.workspace}".encode(errors="replace")
    return Store(call.host.folders.state / "packs" / f"{hashlib.sha256(where).hexdigest()}.json")
