"""Looking up what a text cannot tell by itself, in the receipts and git.

This runs on every check, because a scan is kept for as long as the text is the same.
"""

import re
from collections.abc import Sequence
from dataclasses import replace

from lspgate.api import Call, Failure
from lspgate.api.git import git
from lspgate.api.globs import matcher
from lspgate_rules.model import Hit, Lookup

_RECEIPT_ID = re.compile(r"rcpt-([0-9a-f]{64})\b")
_REPEATS = re.compile(r"(.{1,16}?)\1{3}.{0,15}")
_WAY_OUT = "Cite the id that lspgate printed, in full, or remove it."


async def look_up(call: Call, path: str, hits: Sequence[Hit]) -> list[Hit | None]:
    """Each hit as it stands now, or None for one that the workspace clears."""
    kinds = {hit.lookup.kind for hit in hits if hit.lookup}
    cleared = set()
    if "ignored" in kinds and await _is_ignored(call, path):
        cleared.add("ignored")
    try:
        if "tests" in kinds and await call.receipts.tests_passed():
            cleared.add("tests")
    except Failure:
        pass  # With no readable chain nothing is proved, and the gate tells of the chain itself.
    return [
        None if hit.lookup and hit.lookup.kind in cleared else await _by_receipts(call, hit)
        for hit in hits
    ]


async def _by_receipts(call: Call, hit: Hit) -> Hit | None:
    if (lookup := hit.lookup) is None:
        return hit
    if lookup.kind == "block":
        if cause := call.receipts.why_forged(lookup.subjects[0]):
            return replace(hit, message=f"This receipt is forged: {cause.rstrip('.')}. Remove it.")
        cited = _RECEIPT_ID.search(lookup.subjects[0])
        return None if cited and await _kind_of(call, cited[0]) else _from_elsewhere(hit)
    if lookup.kind == "receipt":
        cited = _RECEIPT_ID.fullmatch(lookup.subjects[0])
        if await _kind_of(call, lookup.subjects[0]):
            return None
        if cited is None:
            message = f"This receipt id is malformed: an id has 64 hex digits. {_WAY_OUT}"
            return replace(hit, message=message)
        if len(set(cited[1])) < 7 or _REPEATS.fullmatch(cited[1]):
            return replace(hit, message=f"This receipt id is made up: it is no hash. {_WAY_OUT}")
        return _from_elsewhere(hit)
    kinds = {await _kind_of(call, cited) for cited in lookup.subjects} - {None}
    proved = "repair" in kinds if lookup.kind == "repair" else bool(kinds)
    return None if proved else hit


async def _kind_of(call: Call, receipt_id: str) -> str | None:
    """What a receipt of this workspace's chain is for."""
    try:
        entry = await call.receipts.entry(receipt_id)
    except Failure:
        return None
    return entry.kind if entry else None


def _from_elsewhere(hit: Hit) -> Hit:
    """A colleague's receipt and an invented one look alike, so this never blocks."""
    message = (
        "This receipt is not in this workspace's chain, so it is unknown here. "
        "Check it against its own chain with `lspgate receipt validate --file`."
    )
    return replace(hit, severity="warning", message=message, lookup=Lookup("elsewhere"))


async def _is_ignored(call: Call, path: str) -> bool:
    if (code := (await git(call, "check-ignore", "--quiet", "--", path)).code) in (0, 1):
        return code == 0
    # A sandbox may have the files without git, or without the repository.
    try:
        listing = await call.read(await call.place.admit(call.locate(".gitignore")))
        return matcher(tuple(listing.lines))(call.show(path))
    except (Failure, ValueError):
        return False
