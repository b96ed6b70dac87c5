"""Files that a rename or a move never edits: generated ones, and installed packages."""

import os
import re
from collections.abc import Sequence
from dataclasses import replace

from lspgate.api import Call, servers_of
from lspgate.api.git import git
from lspgate.api.results import some_of
from lspgate_paths import folders_up
from lspgate_repairs.proposals import Proposal
from lspgate_repairs.staging import is_source, read

_HEADER_LINES = 40
_COMMENT = re.compile(r"\s*(//|/\*|\*|#|--|<!--|;|$)")
_MARK = re.compile(
    r"@generated\b|\bgenerated\b.*\bdo not (edit|modify)|\bdo not (edit|modify)\b.*generated\b"
    r"|^\W*(this (file|code|module) (is|was|has been) )?(auto-?|automatically )generated\b"
    r"|^\W*this (file|code|module) (is|was|has been) generated (by|from|automatically|with)\b",
    re.IGNORECASE | re.MULTILINE,
)
_VENDOR_RECORDS = ("modules.txt", ".cargo-checksum.json")


async def without_foreign(call: Call, proposal: Proposal) -> Proposal:
    change = proposal.change
    found = await foreign(call, [p for p in change.edits if p not in change.created])
    if not found:
        return proposal
    edits = {path: edits for path, edits in change.edits.items() if path not in found}
    names = some_of([f"{call.show(path)} ({why})" for path, why in sorted(found.items())])
    note = f"Not edited, so generate or install these again: {names}."
    change = replace(change, edits=edits)
    return replace(proposal, change=change, notes=[*proposal.notes, note], skipped=sorted(found))


async def foreign(call: Call, paths: Sequence[str]) -> dict[str, str]:
    """Those of these files that are not the project's own, each with the reason."""
    place, found = call.place, {}
    for path in paths:
        real = await place.real_path(path)
        if not (place.boundary(real) and is_source(call, real)) or await _is_vendored(call, real):
            found[path] = "installed"
        elif _is_marked((await read(call, real)).lines):
            found[path] = "generated"
    rest = [path for path in paths if path not in found]
    if ignored := await _git(call, rest, "check-ignore", "--no-index"):
        # What git tracks all the same is listed, and so is a workspace that is ignored as a whole.
        listed = set(await servers_of(call).files(call, place.root))
        found |= {path: "ignored by git" for path in ignored if path not in listed}
    rows = await _git(call, rest, "check-attr", "linguist-generated")
    values = zip(rows[::3], rows[2::3], strict=True)
    return found | {path: "generated" for path, value in values if value in ("set", "true")}


def _is_marked(lines: Sequence[str]) -> bool:
    """By the comments, or the docstring, with which the file begins."""
    header, in_docstring = [], False
    for line in lines[:_HEADER_LINES]:
        if not (in_docstring or _COMMENT.match(line) or line.startswith('"""')):
            break
        header.append(line[:500])
        in_docstring ^= line.count('"""') == 1
    return bool(_MARK.search("\n".join(header)))


async def _is_vendored(call: Call, path: str) -> bool:
    rules = call.place.rules
    folders = folders_up(rules, path, call.place.boundary(path))
    if not any(rules.name(folder) == "vendor" for folder in folders):
        return False
    records = [rules.join(folder, name) for folder in folders for name in _VENDOR_RECORDS]
    return any(await call.place.kinds(records))


async def _git(call: Call, paths: Sequence[str], verb: str, *arguments: str) -> list[str]:
    """The fields of git's answer about these files."""
    place = call.place
    names = {call.show(path): path for path in paths if place.rules.contains(place.root, path)}
    if not names:
        return []
    stdin = b"\0".join(map(os.fsencode, names))
    answer = await git(call, verb, "-z", "--stdin", *arguments, stdin=stdin)
    return [names.get(name, name) for name in answer.fields]
