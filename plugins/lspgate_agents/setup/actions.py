"""Setting agents up, and saying which ones are."""

import shlex
import shutil
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from lspgate.api import Call, Failure, Params, Result
from lspgate.system.paths import home_of
from lspgate_agents.adapters import ADAPTERS
from lspgate_agents.adapters.base import Adapter
from lspgate_agents.adapters.layout import Files
from lspgate_agents.checkouts import has_worktrees, main_checkout
from lspgate_agents.schemas import Setup
from lspgate_agents.setup.files import mentions_lspgate
from lspgate_agents.setup.plans import Originals, Write, launch_of, plan
from lspgate_agents.setup.registration import (
    has_plugin,
    has_server,
    is_registered,
    paths_of,
)
from lspgate_agents.setup.sharing import is_tracked, set_excluded
from lspgate_agents.setup.trial import examine
from lspgate_agents.switch import is_off


async def set_up(call: Call, params: Setup) -> Result:
    adapters = _chosen(call, params)
    for adapter in () if params.user else adapters:
        for path in paths_of(adapter, _files(call, adapter, params)):
            await call.place.admit(str(path))  # A cloned project's link must not lead a write away.
    # No `await` between reading and saving, so two setups at once lose nothing.
    plans, conflicts = _plan_all(call, adapters, params)
    writes = [write for own in plans.values() for write in own]
    Originals(call).update(writes)
    for write in writes:
        write.file.save(write.text)

    lines = [line for one in plans for line in await _tell(call, one, plans[one], params)]
    result = Result(data={"changed": [str(write.file.path) for write in writes]})
    if params.remove:
        return replace(result, text="\n".join(lines) or "No agent was set up here.")
    if is_off(call.host.folders.config, call.workspace):
        lines.append("note: the hooks are off in this workspace until `lspgate on`.")
    if writes and not params.user and has_worktrees(call.workspace):
        lines.append("note: an agent started in another worktree needs `setup` there, or `--user`.")
    if not adapters:
        conflicts = [f"No agent was found here. Name one of: {', '.join(ADAPTERS)}."]
    if not params.user:
        ending = await _finish(call, params)
    else:  # There is no project to install for.
        ending = Result() if params.agent else await examine(call)
    text = "\n".join(filter(None, [*lines, ending.text.rstrip(), *conflicts]))
    is_ill = bool(conflicts or ending.exit)
    data = result.data | ending.data
    return Result("problems" if is_ill else "ok", text, data=data, exit=int(is_ill))


async def registered(call: Call, _: Params) -> Result:
    agents = [
        name
        for name, adapter in ADAPTERS.items()
        if any(has(adapter, call.workspace, call.caller.env) for has in (is_registered, has_plugin))
    ]
    off = is_off(call.host.folders.config, call.workspace)
    if agents:
        text = f"Hooks are set up for {', '.join(agents)}{', but are off' if off else ''}."
    else:
        text = "No agent's hooks are set up. Run `lspgate setup`."
    return Result(
        text=text, data={"agents": agents, "off": off, "installed": bool(agents) and not off}
    )


def _chosen(call: Call, params: Setup) -> list[Adapter]:
    if params.agent:
        return [ADAPTERS[params.agent]]
    return [
        adapter
        for adapter in ADAPTERS.values()
        if any(map(mentions_lspgate, paths_of(adapter, _files(call, adapter, params))))
        or (not params.remove and _is_in_use(adapter, Path(call.workspace), call.caller.env))
    ]


def _is_in_use(adapter: Adapter, workspace: Path, env: Mapping[str, str]) -> bool:
    return any(shutil.which(name, path=env.get("PATH", "")) for name in adapter.programs) or any(
        any(home_of(env).glob(sign[2:]) if sign.startswith("~/") else workspace.glob(sign))
        for sign in adapter.signs
    )


def _files(call: Call, adapter: Adapter, params: Setup) -> Files:
    env, workspace = call.caller.env, Path(call.workspace)
    if params.user:
        return adapter.user_files(home_of(env), env)
    hooks, servers = adapter.project_files(workspace)
    if params.remove and (main := main_checkout(workspace)) != workspace:
        # Hooks that a worktree shares with the main checkout stay while that is set up.
        shared, its_servers = adapter.project_files(main)
        hooks = None if hooks == shared and has_server(adapter, [its_servers], env) else hooks
    return hooks, servers


def _plan_all(
    call: Call, adapters: list[Adapter], params: Setup
) -> tuple[dict[Adapter, list[Write]], list[str]]:
    """Where the person's own command is in the way, only that agent is left out."""
    plans, conflicts = {}, []
    on = call.caller.on
    launch = None if params.remove else launch_of(call, on, params.user, params.read_only)
    for adapter in adapters:
        try:
            plans[adapter] = plan(call, adapter, _files(call, adapter, params), launch)
        except Failure as failure:
            if params.agent or failure.reason != "conflict":
                raise
            conflicts.append(f"{adapter.title} is not set up: {failure.message}")
    return plans, conflicts


async def _tell(call: Call, adapter: Adapter, writes: list[Write], params: Setup) -> list[str]:
    if not writes:
        return [f"{adapter.title} {'was not' if params.remove else 'is already'} set up here."]
    lines = []
    for write in writes:
        path = write.file.path
        verb = "Deleted" if not path.exists() else "Changed" if write.file.existed else "Created"
        lines += [f"{verb} {path if params.user else call.show(str(path))}", *write.file.changes]
        lines += [] if params.user else await _keep_private(call, path, verb, params.remove)
    if params.remove:
        return lines
    folder = "a project" if params.user else call.workspace
    lines.append(adapter.next_step.replace("{workspace}", folder))
    if not _files(call, adapter, params)[1] and adapter.user_files(Path(), {})[1]:
        lines.append(f"It takes tools only at home: run `lspgate setup {adapter.name} --user`.")
    return lines


async def _keep_private(call: Call, file: Path, verb: str, remove: bool) -> list[str]:
    top = Path(call.workspace)
    top = top if file.is_relative_to(top) else main_checkout(top)
    if remove:
        await set_excluded(call, file, top, False)
        with suppress(OSError):
            for folder in file.relative_to(top).parents[:-1] if verb == "Deleted" else ():
                (top / folder).rmdir()
    elif await is_tracked(call, file, top):
        return [
            "note: git tracks this file, and the entries name your own installation. "
            "Leave them uncommitted, or use `--user` instead."
        ]
    elif verb == "Created" and await set_excluded(call, file, top, True):
        return ["note: it is listed in .git/info/exclude, so it stays out of commits."]
    return []


async def _finish(call: Call, params: Setup) -> Result:
    """Install or offer what the project lacks. With no agent named, end with `doctor`."""
    try:
        call = await call.host.enter(call.caller)
        lacks = await call.invoke("server.lacks")
    except Failure as failure:
        lacks = failure.to_result()
    if lacks.failed:
        # Registering needs neither the settings nor the place, so their faults only get a word.
        text = "warning: the workspace's checkers could not be looked for. Run `lspgate doctor`."
        return Result(text=text) if params.agent else Result(text=f"{text}\n{lacks.text}", exit=1)
    ids, lines, data, is_ill = lacks.data["installable"], [], {}, False
    if ids and params.yes:
        for id in ids:  # One by one, so that a missing toolchain holds up no other.
            installed = await call.host.call(call.caller, "server.install", {"ids": [id]})
            lines.append(installed.text)
            is_ill |= installed.failed
        ids, lacks = [], await call.invoke("server.lacks")
    if params.agent:
        lines += [f"warning: {line}" for line in lacks.text.splitlines()]
    else:
        doctor = await call.invoke("doctor")
        lines += ["", doctor.text]
        data = dict(doctor.data)
        is_ill |= doctor.failed or any(row["is_ill"] for row in data.get("agents", ()))
    if ids:
        on = [] if call.caller.on == "host" else ["--on", call.caller.on]
        lines.append(f"To install what is missing: lspgate server install {shlex.join(ids + on)}")
        data["offer"] = {"question": f"Install {', '.join(ids)} now?", "params": {"yes": True}}
    return Result(text="\n".join(lines), data=data, exit=int(is_ill))
