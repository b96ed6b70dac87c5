"""Setting an agent up, and saying which ones are."""

import os
import shutil
import sysconfig
from contextlib import suppress
from pathlib import Path

from lspgate.api import Call, Failure, Result
from lspgate.system.shell import hook_command
from lspgate_agents.adapters import ADAPTERS
from lspgate_agents.setup.documents import Document
from lspgate_agents.setup.registration import (
    home_of,
    is_registered,
    set_hooks,
    set_server,
)
from lspgate_agents.setup.sharing import is_tracked, set_excluded
from lspgate_agents.switch import is_off


async def set_up(call: Call, agent: str, remove: bool, user: bool, read_only: bool) -> Result:
    adapter, env, workspace = ADAPTERS[agent], call.caller.env, Path(call.workspace)
    files = adapter.user_files(home_of(env), env) if user else adapter.project_files(workspace)
    for file in () if user else files:
        await call.place.admit(str(file))  # A cloned project's link must not lead a write away.
    documents = {file: Document(file) for file in dict.fromkeys(files)}
    command, entry = None, None
    if not remove:
        program, flags = _program(call), _flags(call)
        command = hook_command(program, ["hook", agent, *flags])
        entry = adapter.server_entry([program, "mcp", *flags], None if user else workspace)
    changes: dict[Path, list[str]] = {file: [] for file in documents}
    changes[files[0]] += set_hooks(documents[files[0]], adapter, command)
    changes[files[1]] += set_server(documents[files[1]], adapter, entry, read_only)
    changes = {file: lines for file, lines in changes.items() if lines}
    for file in changes:
        documents[file].check()
    # No `await` between reading and saving, so two setups at once lose nothing.
    remains = {file: documents[file].save() for file in changes}

    report = []
    for file, lines in changes.items():
        verb = (
            "Deleted" if not remains[file] else "Changed" if documents[file].existed else "Created"
        )
        report += [f"{verb} {file if user else call.show(str(file))}", *lines]
        if not user:
            report += await _keep_private(call, file, verb, remove)
    if not changes:
        report.append(f"{adapter.title} {'was not' if remove else 'is already'} set up here.")
    elif not remove:
        report.append(adapter.next_step)
    if not remove and is_off(call.host.folders.config, call.workspace):
        report.append("note: the hooks are off in this workspace until `lspgate on`.")
    if not (remove or user):
        report += await _warnings(call)
    return Result(text="\n".join(report), data={"changed": [str(file) for file in changes]})


async def registered(call: Call) -> Result:
    env = call.caller.env
    agents = [name for name, one in ADAPTERS.items() if is_registered(one, call.workspace, env)]
    off = is_off(call.host.folders.config, call.workspace)
    if agents:
        text = f"Hooks are set up for {', '.join(agents)}{', but are off' if off else ''}."
    else:
        text = "No agent's hooks are set up. Run `lspgate setup AGENT`."
    return Result(
        text=text, data={"agents": agents, "off": off, "installed": bool(agents) and not off}
    )


async def _warnings(call: Call) -> list[str]:
    """Setting up needs neither the settings nor the place, so their faults only get a word."""
    try:
        lacks = await (await call.host.enter(call.caller)).invoke("server.lacks")
    except Failure as failure:
        lacks = failure.to_result()
    if lacks.failed:
        return ["warning: the workspace's checkers could not be looked for. Run `lspgate doctor`."]
    return [f"warning: {line}" for line in lacks.text.splitlines()]


async def _keep_private(call: Call, file: Path, verb: str, remove: bool) -> list[str]:
    if remove:
        await set_excluded(call, file, False)
        if verb == "Deleted" and file.parent != Path(call.workspace):
            with suppress(OSError):
                file.parent.rmdir()
    elif await is_tracked(call, file):
        return [
            "note: git tracks this file, and the entries name your own installation. "
            "Leave them uncommitted, or use `--user` instead."
        ]
    elif verb == "Created" and await set_excluded(call, file, True):
        return ["note: it is listed in .git/info/exclude, so it stays out of commits."]
    return []


def _program(call: Call) -> str:
    """By its whole path, since an agent is seldom started with lspgate's folder on PATH."""
    schemes = (sysconfig.get_default_scheme(), sysconfig.get_preferred_scheme("user"))
    folders = [sysconfig.get_path("scripts", scheme) for scheme in schemes]
    found = shutil.which(
        "lspgate", path=os.pathsep.join([*folders, call.caller.env.get("PATH", "")])
    )
    if found is None:
        raise Failure("unavailable", "The `lspgate` command was not found. Put it on PATH.")
    return found


def _flags(call: Call) -> list[str]:
    """The global flags of this call that the agent's calls must share. Never the token."""
    folders, on = call.host.folders, call.caller.on
    state = ["--state", str(folders.config)] if folders.cache.parent == folders.config else []
    return state + (["--on", on] if on != "host" else [])
