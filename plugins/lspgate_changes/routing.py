"""One conversation's tools can write in several workspaces, each with a log of its own."""

import os
import re
from collections.abc import Sequence
from dataclasses import replace

from lspgate.api import Call, Result
from lspgate.system.paths import real_path
from lspgate_changes.schemas import Before
from lspgate_paths import folders_up

_WORD = re.compile(r"""'[^']*'|"[^"]*"|[^\s'"=;&|()<>]+""")
_MAX_PATHS = 50
_MAX_PATH_CHARACTERS = 4096


async def reached_by(call: Call, tool: Before) -> list[tuple[Call, list[str] | None]]:
    """Each workspace in which a tool may write, with the files that it names there."""
    place = call.place
    if tool.paths is None:
        others = _named_worktrees(call, tool.command or "") if place.on_host else ()
        return [(call, None), *[(await _enter(call, root), None) for root in others]]
    named: dict[str, list[str]] = {}
    for path in tool.paths:
        root = place.boundary(path)
        if root and root != place.root and place.on_host:
            above = folders_up(place.rules, path, root)
            root = next((top for top in above if os.path.exists(f"{top}/.git")), root)
        if root:
            named.setdefault(root, []).append(place.rules.relative(path, root))
    return [(await _enter(call, root), paths) for root, paths in named.items()]


async def with_others(call: Call, first: Sequence[Call], workspaces: Sequence[str]) -> list[Call]:
    """These calls, and one for each further workspace that is still there."""
    calls = {there.site: there for there in first}
    known = {there.workspace for there in first}
    for workspace in [each for each in workspaces if each not in known and os.path.isdir(each)]:
        there = await _enter(call, workspace)
        calls.setdefault(there.site, there)
    return list(calls.values())


def together(call: Call, results: Sequence[tuple[Call, Result]]) -> Result:
    """One result for several workspaces. Files in another than the call's are named in full."""
    whole = Result(data={"fixed": 0, "pending": [], "cut_short": False})
    for there, result in results:
        text, found = result.text, result.diagnostics
        if there.site != call.site and text:
            text = f"lspgate, in {there.place.root}:\n{text}"
            found = [replace(each, file=there.locate(each.file)) for each in found]
        if there.site != call.site and "own" in result.data:
            result.data["own"] = [
                {**d, "file": there.locate(d["file"])} for d in result.data["own"]
            ]
        worst = max(whole, result, key=lambda r: (r.status == "problems", r.status != "ok"))
        data = {
            key: whole.data[key] + value if key in whole.data and key != "cut_short" else value
            for key, value in result.data.items()
        }
        text = "\n".join(filter(None, [whole.text, text]))
        found = [*whole.diagnostics, *found]
        whole = Result(worst.status, text, worst.reason, found, data=whole.data | data)
    return whole


def _named_worktrees(call: Call, command: str) -> list[str]:
    """The text only says where to look. It never says who changed what."""
    words = (word.strip("'\"") for word in _WORD.findall(command) if "/" in word or os.sep in word)
    names = [word for word in words if word.isprintable() and len(word) < _MAX_PATH_CHARACTERS]
    paths = (real_path(os.path.join(call.place.directory, n)) for n in names[:_MAX_PATHS])
    roots = set(map(call.place.boundary, paths)) - {call.place.root}
    return sorted(root for root in roots if root and os.path.exists(f"{root}/.git"))


async def _enter(call: Call, workspace: str) -> Call:
    if workspace in (call.workspace, call.place.root):
        return call
    return await call.host.enter(replace(call.caller, workspace=workspace, directory=workspace))
