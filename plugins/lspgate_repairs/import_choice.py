"""Choosing among the Python imports that ty offers for one name."""

import re
from collections import Counter
from dataclasses import replace

from lspgate.api import Call, servers_of
from lspgate_repairs.proposals import Proposal, WorkspaceEdit
from lspgate_repairs.searching import files_with

_OFFER = re.compile(r"Line \d+: import (?:(?P<module>[\w.]+)\.)?(?P<name>\w+)")
_UNLIKELY = re.compile(r"(^|\.)(_|tests?\b|test_|conftest)")
_MAX_FILES = 200


async def as_the_project_does(call: Call, proposals: list[Proposal]) -> list[Proposal]:
    """The way in which its other files import the name comes first, and tests come last."""
    offers = [(offer, each) for each in proposals if (offer := _OFFER.fullmatch(each.title))]
    if not offers:
        return proposals
    counts = await _sources_of(call, offers[0][0]["name"])
    ranked: list[tuple[int, bool, int, Proposal]] = []
    for offer, proposal in offers:
        module = offer["module"] or ""
        # In a workspace ty may start a name at the top, as in `packages.shop.shop`.
        known = [source for source in counts if f".{module}".endswith(f".{source}")]
        is_nested = (usual := max(known, key=counts.__getitem__, default=module)) != module
        if is_nested and await _is_folder(call, module.removesuffix(usual)):
            proposal, module = _respelled(proposal, module, usual), usual
        ranked.append((-counts[module], bool(_UNLIKELY.search(module)), len(ranked), proposal))
    others = [each for each in proposals if not _OFFER.fullmatch(each.title)]
    return [*(proposal for *_, proposal in sorted(ranked)), *others]


async def _sources_of(call: Call, name: str) -> Counter[str]:
    """How many files take the name from each module. `import name` takes it from none."""
    paths = [p for p in await servers_of(call).files(call, call.place.root) if p.endswith(".py")]
    taken = rf"^(?:from (\w[\w.]*) import (?:\([^)]*|.*)\b|import ){name}\b"
    counts: Counter[str] = Counter()
    async for _, file in files_with(call, [name], paths):
        counts.update(set(re.findall(taken, file.text, re.MULTILINE)))
        if counts.total() >= _MAX_FILES:
            break
    return counts


async def _is_folder(call: Call, dotted: str) -> bool:
    """Of the workspace, and no package."""
    folder = call.locate(dotted.strip(".").replace(".", "/"))
    init = call.place.rules.join(folder, "__init__.py")
    return await call.place.kinds([folder, init]) == ["folder", None]


def _respelled(proposal: Proposal, old: str, new: str) -> Proposal:
    edits = {
        path: [
            replace(edit, text=edit.text.replace(f"from {old} ", f"from {new} ")) for edit in own
        ]
        for path, own in proposal.change.edits.items()
    }
    return replace(proposal, title=proposal.title.replace(old, new), change=WorkspaceEdit(edits))
