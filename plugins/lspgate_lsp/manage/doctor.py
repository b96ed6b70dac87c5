"""`doctor`: for each language of the workspace, which server would run, and whether it does."""

import asyncio
from typing import Any

from lspgate.api import Call, Failure, Params, Result, counted
from lspgate.api.notebooks import is_notebook
from lspgate.api.together import all_of
from lspgate_lsp.manage.control import try_out
from lspgate_servers.catalog.choice import Selection
from lspgate_servers.catalog.judges import judges_of
from lspgate_servers.catalog.kinds import all_count_as, counts_as, language_of
from lspgate_servers.catalog.launch import Launch
from lspgate_servers.catalog.records import catalog_of
from lspgate_servers.services import LspServices

_MAX_FOLDERS = 200
_MAX_LAUNCHES = 4
"""Per language. A monorepo may have hundreds of projects."""
_MAX_PROJECTS = 12
_AT_ONCE = 3

Row = dict[str, Any]


async def doctor(services: LspServices, call: Call, _: Params) -> Result:
    services.selector.forget()
    languages = await _languages(services, call)
    room = asyncio.Semaphore(_AT_ONCE)

    async def examine(language: str, files: list[str]) -> Row:
        async with room:
            servers, notes = await _examine(services, call, files)
        row = {"language": language, "files": len(files), "servers": servers, "notes": notes}
        return {**row, "data": await language_of(call, files[0]) is None}

    rows = await all_of([examine(language, files) for language, files in languages.items()])
    rows.sort(key=lambda row: (row["data"], -row["files"]))
    ill = [row["language"] for row in rows if _is_ill(row)]
    lacking = [
        server["id"]
        for row in rows
        for server in row["servers"]
        if server["state"] == "absent" and not row["data"]
    ]
    lines = [line for row in rows for line in _lines(row)]
    projects = await _projects(services, call)
    broken = [each["fault"] for each in projects if each["is_broken"]]
    lines += [*_project_lines(projects), *(f"Note: {note}" for note in call.config.notes)]
    if ill:
        lines.append(f"Cannot be checked on {call.place.name}: {', '.join(ill)}.")
    if lacking:
        names = ", ".join(dict.fromkeys(lacking))
        lines.append(f"The gate is not judging by {names}, which the project configures.")
    elif broken:
        lines.append("A project cannot be checked until its file is mended.")
    elif not ill and all(row["data"] for row in rows):
        lines.append(f"{call.place.root} holds no code in a language of `lspgate server list`.")
    elif not ill:
        lines.append(f"Every server that this code needs works on {call.place.name}.")
    data, is_ill = {"languages": rows, "projects": projects}, bool(ill or lacking or broken)
    for part in await call.host.notify("lspgate_doctor", call=call):
        lines += part.text.splitlines()
        data, is_ill = data | part.data, is_ill or part.status != "ok"
    return Result("problems" if is_ill else "ok", "\n".join(lines), data=data, exit=int(is_ill))


async def lacks(services: LspServices, call: Call, _: Params) -> Result:
    """What `doctor` would call missing, found without starting a server."""
    found, catalog = [], catalog_of(call.config)
    ids: list[str] = []
    for language, files in (await _languages(services, call)).items():
        if await language_of(call, files[0]):
            for selection in (await _selections(services, call, files)).values():
                missing = selection.missing_checkers
                found += [f"The gate is not judging {language}. {why}" for _, why in missing]
                found += selection.lacks
                ids += [id for id, _ in (*selection.missing, *selection.absent)]
    offered = {id for id, record in catalog.records.items() if record.install.packages}
    data = {"installable": [id for id in dict.fromkeys(ids) if id in offered]}
    return Result(text="\n".join(dict.fromkeys(found)), data=data)


async def _projects(services: LspServices, call: Call) -> list[Row]:
    model, listed = (
        await services.projects(call),
        await services.listings.files(call, call.place.root),
    )
    return [
        {
            "manifest": call.show(project.manifest),
            "needs": sorted(call.show(each.manifest) for each in needs),
            "fault": project.fault,
            "is_broken": project.is_broken,
        }
        for project, needs in (await model.needs(listed)).items()
    ]


def _project_lines(projects: list[Row]) -> list[str]:
    """One project says nothing new. `--json` lists them all."""
    lines = [counted(len(projects), "project")] if projects[1:] else []
    for each in projects[:_MAX_PROJECTS] if lines else ():
        needs = ", ".join(each["needs"][:3]) + ", …" * bool(each["needs"][3:])
        lines.append(f"  {each['manifest']}" + f" needs {needs}" * bool(needs))
    lines += ["  …"] * bool(projects[_MAX_PROJECTS:])
    return [*lines, *dict.fromkeys(f"{each['fault']}." for each in projects if each["fault"])]


async def _languages(services: LspServices, call: Call) -> dict[str, list[str]]:
    catalog = catalog_of(call.config)
    languages: dict[str, list[str]] = {}
    listed = await services.listings.files(call, call.place.root)
    for path, name in (await all_count_as(call, listed)).items():
        if language := catalog.language_id(name) or catalog.unserved(name):
            languages.setdefault("jupyter" if is_notebook(path) else language, []).append(path)
    return languages


async def _selections(services: LspServices, call: Call, files: list[str]) -> dict[str, Selection]:
    """For one file of each folder, the topmost first."""
    samples: dict[str, str] = {}
    for path in sorted(files, key=lambda path: path.count(call.place.rules.separator)):
        samples.setdefault(call.place.rules.parent(path), path)
    selections: dict[str, Selection] = {}
    for sample in list(samples.values())[:_MAX_FOLDERS]:
        try:
            name = await counts_as(call, sample)
            selection = await services.selector.look(call, sample, name)
            if is_notebook(sample):
                selection = await judges_of(services.selector, call, sample, name, selection)
            selections[sample] = selection
        except Failure as failure:
            if failure.reason != "disabled":
                raise
            selections[sample] = Selection(notes=[] if selections else [failure.message])
    return selections


async def _examine(
    services: LspServices, call: Call, files: list[str]
) -> tuple[list[Row], list[str]]:
    launches: dict[str, tuple[Launch, str]] = {}
    lacking: dict[str, Row] = {}
    notes: list[str] = []
    for sample, selection in (await _selections(services, call, files)).items():
        for launch in selection.launches:
            launches.setdefault(launch.key, (launch, sample))
        for state, servers in (("missing", selection.missing), ("absent", selection.absent)):
            lacking |= {id: {"id": id, "state": state, "detail": str(why)} for id, why in servers}
        notes += selection.notes
        notes += [selection.python.problem] if selection.python and selection.python.problem else []
        if selection.stand_in:
            notes.append(f"{selection.stand_in} only stands in: its errors block nothing.")
        if selection.navigator:
            notes.append(f"{selection.navigator} serves navigation only.")
    if (untried := len(launches) - _MAX_LAUNCHES) > 0:
        notes.append(f"Not tried: {counted(untried, 'more project')}.")
    rows = [await _try(services, call, *pair) for pair in list(launches.values())[:_MAX_LAUNCHES]]
    return [*rows, *lacking.values()], list(dict.fromkeys(notes))


async def _try(services: LspServices, call: Call, launch: Launch, sample: str) -> Row:
    try:
        state, detail = "works", await try_out(services, call, launch, sample)
    except Failure as failure:
        if failure.reason in ("unavailable", "not-authorized"):
            raise
        state, detail = "fails", failure.message
    where = {"executable": launch.executable, "root": call.show(launch.root)}
    return {"id": launch.record.id, "state": state, "detail": detail, **where}


def _is_ill(row: Row) -> bool:
    """Data and prose need no server, but one that is there must work."""
    bad = ("fails",) if row["data"] else ("fails", "missing")
    return any(server["state"] in bad for server in row["servers"])


def _lines(row: Row) -> list[str]:
    lines = [f"{row['language']}, {counted(row['files'], 'file')}{', optional' * row['data']}"]
    for server in row["servers"]:
        where = f" in {server['root']} ({server['executable']})" if "root" in server else ""
        lines.append(f"  {server['state']:<8} {server['id']}{where}")
        lines += [f"           {line}" for line in server["detail"].splitlines()]
    return lines + [f"  Note: {note}" for note in row["notes"]]
