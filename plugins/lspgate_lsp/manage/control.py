"""Showing, starting and stopping the caller's servers on the call's place."""

from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from pydantic import Field

from lspgate.api import Call, Failure, Params, Result, counted
from lspgate.api.together import all_of
from lspgate_projects.reading import read_all
from lspgate_servers.catalog.choice import Selection
from lspgate_servers.catalog.context import Findings, ProjectContext
from lspgate_servers.catalog.installs import home_of
from lspgate_servers.catalog.launch import Launch
from lspgate_servers.catalog.locator import Locator
from lspgate_servers.catalog.records import ServerRecord, built_in, catalog_of
from lspgate_servers.services import LspServices
from lspgate_servers.sessions.phases import Phase
from lspgate_servers.sessions.pool import Entry
from lspgate_servers.sessions.session import ServerSession
from lspgate_servers.text_search import family_of_file

_WARMED_PROJECTS = 3


class ServerId(Params):
    id: str = Field(description="An id from `lspgate server list`.")


class Logs(ServerId):
    lines: int = Field(50, ge=1, description="How many of the last lines to show.")


def describe(entry: Entry) -> dict[str, Any]:
    server = entry.server
    return {
        "id": server.id,
        "pid": server.pid,
        "phase": str(server.phase),
        "place": entry.place,
        "root": server.launch.root,
        "slots": len(entry.slots),
        "documents": len(entry.sync.documents),
        "memory_bytes": entry.memory,
        "purpose": entry.purpose,
    }


async def list_servers(services: LspServices, call: Call, _: Params) -> Result:
    place, records = call.place, list(catalog_of(call.config).records.values())
    locator, entries = Locator.at(place, place.root, records), _running(services, call)
    rows: list[dict[str, Any]] = []
    for record in records:
        found = await locator.launch(record)
        executable = found.executable if isinstance(found, Launch) else None
        own = [entry for entry in entries if entry.server.id == record.id]
        rows.append(
            {
                "id": record.id,
                "command": place.rules.name(record.command[0]),
                "languages": record.languages,
                "installed": executable is not None,
                "installable": bool(record.install.packages),
                "verified": record.id in built_in() and not built_in()[record.id].on_trial,
                "running": any(entry.server.phase is not Phase.SHUT_DOWN for entry in own),
                "enabled": record.enabled,
                "executable": executable,
                "managed": place.rules.contains(home_of(place, record.id), executable or ""),
                "missing": found.message if isinstance(found, Failure) else None,
                "processes": [describe(entry) for entry in own],
            }
        )
    rows.sort(key=lambda row: (not row["running"], not row["installed"], row["languages"][0]))
    width = max(len(record.id) for record in records)
    lines = [f"{r['id']:<{width}}  {_state(r):<12} {', '.join(r['languages'])}" for r in rows]
    lines += [_line(call, entry) for entry in entries if entry.server.phase is Phase.SHUT_DOWN]
    lines.append("`lspgate server health ID` says more of one, and how to get it.")
    return Result(text="\n".join(lines), data={"servers": rows})


async def health(services: LspServices, call: Call, params: ServerId) -> Result:
    """A real verdict is the proof, so this starts the server if need be."""
    record = catalog_of(call.config).find(params.id)
    launch, sample = await launch_for(services, call, record)
    for entry in _running(services, call, record.id):
        entry.server.notifications.answers.clear()  # A remembered verdict would prove nothing.
    note = await try_out(services, call, launch, sample)
    entries = _running(services, call, record.id)
    crashes = _crashed(services, call, record.id)
    did = f"answered for {call.show(sample)}" if sample else "started, but has no file here"
    lines = [f"{record.id} {did}. {note}".strip(), f"Command: {' '.join(launch.argv)}"]
    lines += [_line(call, entry) for entry in entries]
    if crashes:
        last = crashes[-1].server.failure
        lines.append(f"It failed {counted(len(crashes), 'time')} lately. The last time: {last}")
    data = {"id": record.id, "executable": launch.executable, "crashes": len(crashes)}
    return Result(text="\n".join(lines), data={**data, "processes": list(map(describe, entries))})


async def start(services: LspServices, call: Call, params: ServerId) -> Result:
    record = catalog_of(call.config).find(params.id)
    await try_out(services, call, (await launch_for(services, call, record))[0], None)
    entries = _running(services, call, record.id)
    text = "\n".join(_line(call, entry) for entry in entries)
    return Result(text=text, data={"processes": list(map(describe, entries))})


async def stop(services: LspServices, call: Call, params: ServerId) -> Result:
    return await _stop(services, call, catalog_of(call.config).find(params.id).id)


async def reload(services: LspServices, call: Call, _: Params) -> Result:
    services.selector.forget()
    services.selector.auto_installs.forget_failures()
    return await _stop(services, call, None)


async def logs(services: LspServices, call: Call, params: Logs) -> Result:
    id = catalog_of(call.config).find(params.id).id
    lines, rows = [], []
    for entry in dict.fromkeys([*_crashed(services, call, id), *_running(services, call, id)]):
        said = list(entry.server.notifications.log)[-params.lines :]
        lines += [_line(call, entry), *(f"  {line}" for line in said or ["(It said nothing.)"])]
        rows.append({**describe(entry), "lines": said})
    nothing = f"{id} is not running on {call.place.name}, and has not failed there lately."
    return Result(text="\n".join(lines) or nothing, data={"logs": rows})


async def warm(services: LspServices, call: Call, _: Params) -> Result:
    async def load(sample: str, launch: Launch) -> None:
        with suppress(Failure):
            # A first verdict makes the server read the project and its libraries.
            await try_out(services, call, launch, sample)

    async def load_all() -> None:
        with suppress(Failure):
            # Only each language's largest project: nobody may ever ask about the others.
            largest: dict[str, tuple[str, Selection]] = {}
            for path, found in await services.main_selections(call):
                largest.setdefault(await family_of_file(call, path) or "", (path, found))
            projects = [*largest.values()][:_WARMED_PROJECTS]
            await all_of([load(path, one) for path, found in projects for one in found.checkers])

    call.conversation.start(load_all())
    return Result()


async def try_out(services: LspServices, call: Call, launch: Launch, sample: str | None) -> str:
    """Start a server and have it check a file. Returns a note, or raises what went wrong."""

    async def work(session: ServerSession) -> str:
        files = await read_all(call, [sample] if sample else [])
        for verdict in await session.diagnose(list(files.values())):
            if isinstance(verdict, Failure) and not verdict.data.get("outside_project"):
                if verdict.reason not in ("unconfirmed", "unsupported-language"):
                    raise verdict
                return verdict.message
        return ""

    return await services.pool.run(call, launch, work)


async def launch_for(
    services: LspServices, call: Call, record: ServerRecord
) -> tuple[Launch, str | None]:
    """The launch for the topmost of the workspace's files that the record claims, and that file."""
    place, catalog = call.place, catalog_of(call.config)
    if not record.enabled:
        raise Failure("disabled", f"The configuration turns off {record.id}. See its `enabled`.")
    files = await services.listings.files(call, place.root)
    own = (f for f in files if any(r is record for r in catalog.claimants(place.rules.name(f))))
    sample = min(own, key=lambda path: path.count(place.rules.separator), default=None)
    file = sample or place.rules.join(place.root, "file")
    known = Findings(services.selector.answers, is_trusted=call.config.is_trusted)
    around = ProjectContext(place, await call.journal(), file, known)
    found = await Locator(place, around, [record]).launch(record)
    if isinstance(found, Failure):
        raise found
    return found, sample


async def _stop(services: LspServices, call: Call, id: str | None) -> Result:
    stopped = await services.pool.stop(
        lambda entry: entry.account == call.account.name and bool(_among(call, [entry], id))
    )
    if left := [_line(call, e) for e in stopped if e.server.phase is not Phase.EXITED]:
        raise Failure(
            "server-error", "\n".join([*left, "`lspgate server list` shows when it ends."])
        )
    text = f"Stopped {counted(len(stopped), 'server')} on {call.place.name}."
    return Result(
        text=f"{text} The next call starts what it needs.", data={"stopped": len(stopped)}
    )


def _running(services: LspServices, call: Call, id: str | None = None) -> list[Entry]:
    return _among(call, services.pool.entries(call.account.name), id)


def _crashed(services: LspServices, call: Call, id: str) -> list[Entry]:
    return _among(call, services.pool.crashed(call.account.name), id)


def _among(call: Call, entries: Sequence[Entry], id: str | None) -> list[Entry]:
    return [e for e in entries if e.place == call.place.name and id in (None, e.server.id)]


def _state(row: dict[str, Any]) -> str:
    if not row["enabled"]:
        return "disabled"
    return next((key for key in ("running", "installed", "installable") if row[key]), "missing")


def _line(call: Call, entry: Entry) -> str:
    server = entry.server
    state = (
        "told to stop, and not confirmed gone" if server.phase is Phase.SHUT_DOWN else server.phase
    )
    pid = f", pid {server.pid}" if server.pid else ""
    return f"{server.id} in {call.show(server.launch.root)}{pid}: {state}"
