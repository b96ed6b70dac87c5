"""Where an MCP call is meant.

An agent keeps one MCP server while it, or a subagent, moves to another worktree. The call does not
say so, but the hook before it does.
"""

import json
import os
from collections import deque
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

from lspgate.api import Caller, Failure
from lspgate_agents.adapters import ADAPTERS
from lspgate_agents.checkouts import common_folder, git_top, has_worktrees

_MAX_WAITING = 200


@dataclass(frozen=True)
class _Announcement:
    account: str
    id: str
    call: tuple[str, dict[str, str]]
    workspace: str


class Announcements:
    def __init__(self) -> None:
        self._waiting: deque[_Announcement] = deque(maxlen=_MAX_WAITING)

    def add(self, account: str, id: str, tool: str, given: Mapping[str, Any], where: str) -> None:
        self._waiting.append(_Announcement(account, id, _call(tool, given), where))

    def follow(self, account: str, caller: Caller, meta: Mapping[str, Any]) -> tuple[Caller, str]:
        """The caller in the checkout that it means, and a note where that is not known."""
        ids = [meta[one.call_id_key] for one in ADAPTERS.values() if one.call_id_key in meta]
        start = caller.workspace or caller.directory or os.sep
        if not ids or not (top := git_top(start)):
            return caller, ""
        found = [one for one in self._waiting if one.account == account and one.id in ids]
        if not found:
            note = f"note: relative paths and names mean {top}, not another of its worktrees."
            return caller, note * has_worktrees(top)
        there = git_top(found[-1].workspace)
        if there is None or there == top or common_folder(there) != common_folder(top):
            return caller, ""
        if caller.workspace:
            there = os.path.normpath(os.path.join(there, os.path.relpath(start, top)))
        return replace(caller, workspace=there, directory=there), ""

    def find(self, account: str, caller: Caller, tool: str, given: Mapping[str, Any]) -> Caller:
        """For a server that all of an agent's projects share, and whose calls have no id."""
        call = _call(tool, given)
        found = [one for one in self._waiting if (one.account, one.call) == (account, call)]
        if len({one.workspace for one in found}) == 1:
            self._waiting.remove(found[0])
            return replace(caller, workspace=found[0].workspace, directory=found[0].workspace)
        for one in found:
            self._waiting.remove(one)
        raise Failure(
            "unavailable",
            "lspgate's hooks did not tell which project this call is for. Ask again. If that "
            "fails too, tell the user to enable the hooks and run `lspgate doctor`.",
        )


def _call(tool: str, given: Mapping[str, Any]) -> tuple[str, dict[str, str]]:
    """Some agents give their hooks each argument as text."""
    return tool, {key: v if isinstance(v, str) else json.dumps(v) for key, v in given.items()}
