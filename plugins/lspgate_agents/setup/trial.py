"""For `doctor`: which agents have entries, and whether a hook gets through them.

A cloned project can hold any command. So none is run unless it is, to the letter, the one that
this installation would write.
"""

import asyncio
import json
import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

from lspgate.api import Call, Failure, Result
from lspgate.system.paths import home_of
from lspgate.system.shell import shell_argv
from lspgate_agents.adapters import ADAPTERS
from lspgate_agents.adapters.base import Adapter
from lspgate_agents.adapters.layout import Files
from lspgate_agents.schemas import TRIAL, TRIAL_REPLY
from lspgate_agents.setup.files import mentions_lspgate
from lspgate_agents.setup.plans import launch_of
from lspgate_agents.setup.registration import (
    SECONDS,
    Launch,
    edit,
    has_plugin,
    paths_of,
    setting,
)
from lspgate_agents.switch import is_off

_PLACE = re.compile(r'--on[",\s]+([\w:.-]+)')
_ILL = ("stale", "fails")

Row = dict[str, Any]


async def examine(call: Call) -> Result:
    if call.account.places is not None and "host" not in call.account.places:
        return Result()
    rows, lines = [], []
    for adapter in ADAPTERS.values():
        own = [await _row(call, adapter, *part) for part in _parts(call, adapter)]
        found = [row for row in own if row]
        if has_plugin(adapter, call.workspace, call.caller.env):
            found.append({"state": "present", "part": "plugin", "detail": "It is not tried."})
        rows += [{"agent": adapter.name, "is_ill": row["state"] in _ILL, **row} for row in found]
        lines += [adapter.title] * bool(found)
        for row in found:
            where = f" in {row['file']}" if "file" in row else ""
            lines.append(f"  {row['state']:<8} {row['part']}{where}")
            lines += [f"           {line}" for line in row["detail"].splitlines()]
    text = "\n".join(lines) or "No agent is set up here; `lspgate setup NAME` adds one."
    is_ill = any(row["is_ill"] for row in rows)
    return Result("problems" if is_ill else "ok", text, data={"agents": rows}, exit=int(is_ill))


def _parts(call: Call, adapter: Adapter) -> Iterator[tuple[Files, bool]]:
    """Each file by itself, and whether it is the user's."""
    env, workspace = call.caller.env, Path(call.workspace)
    project, user = adapter.project_files(workspace), adapter.user_files(home_of(env), env)
    for file in dict.fromkeys([project[0], *adapter.hook_files(workspace, home_of(env), env)]):
        yield (file, None), file == user[0]
    for file in dict.fromkeys([project[1], user[1]]):
        yield (None, file), file == user[1]


async def _row(call: Call, adapter: Adapter, files: Files, user: bool) -> Row | None:
    (hooks, servers), env, workspace = files, call.caller.env, Path(call.workspace)
    if not any(map(mentions_lspgate, paths_of(adapter, files))):
        return None
    path = hooks or servers
    assert path is not None
    shown = path.relative_to(workspace) if path.is_relative_to(workspace) else path
    row = {"part": "hooks" if hooks else "tools", "file": str(shown)}
    again = f"Run `lspgate setup {adapter.name}{' --user' * user}`."
    try:
        if not (ours := edit(adapter, files, None)):
            return None
        places = dict.fromkeys(["host", *_PLACE.findall(ours[0].text)])
        launches = (launch_of(call, place, user) for place in list(places)[:10])
        launch = next((one for one in launches if not edit(adapter, files, one)), None)
    except Failure as failure:
        return row | {"state": "fails", "detail": failure.message}
    read = adapter.hook_files(workspace, home_of(env), env)
    if launch is None:
        if hooks and not user and hooks != adapter.project_files(workspace)[0]:
            again = f"Take it out of this file. {again}"
        state, detail = "stale", f"It is not as this installation writes it. {again}"
    elif not hooks or not adapter.events:
        state, detail = "present", ""
    elif hooks not in read:
        state, detail = "fails", f"{adapter.title} does not read it in this worktree. {again}"
    elif off := [file for file in read if setting(adapter, file, "disableAllHooks") is True]:
        state, detail = "fails", f"{off[0]} has `disableAllHooks`."
    elif is_off(call.host.folders.config, call.workspace):
        state, detail = "off", "`lspgate on` brings them back."
    else:
        state, detail = await _fire(call, adapter, launch)
    return row | {"state": state, "detail": detail}


async def _fire(call: Call, adapter: Adapter, launch: Launch) -> tuple[str, str]:
    """As the agent would, but for the account that asks."""
    event = next(name for name, phase in adapter.events.items() if phase == "after")
    payload = json.dumps({adapter.event_key: event}).encode()
    env = {
        **call.caller.env,
        "LSPGATE_TOKEN": call.caller.token or "",
        "LSPGATE_CONVERSATION": TRIAL,
    }
    argv = shell_argv(adapter.command(launch.program, launch.flags))
    try:
        host = (
            call if call.place.on_host else await call.host.enter(replace(call.caller, on="host"))
        )
        async with asyncio.timeout(SECONDS["after"]):
            done = await host.place.run(argv, call.workspace, env, stdin=payload)
    except (Failure, TimeoutError) as error:
        return "fails", str(error) or f"It gave no answer within {SECONDS['after']} s."
    said = (done.stdout + done.stderr).decode(errors="replace")
    if found := re.search(rf'{TRIAL_REPLY} [^"\n]*', said):
        return "works", found[0]
    return "fails", f"It exited with {done.code}, and said: {said.strip()[:600] or 'nothing'}"
