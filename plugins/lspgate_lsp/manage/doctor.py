"""`doctor`: for each language of the workspace, which server would run, and whether it does."""

import asyncio
from typing import Any

from lspgate.api import Call, Failure, Params, Result, counted
from lspgate_lsp.catalog.choice import Selection
from lspgate_lsp.catalog.launch import Launch
from lspgate_lsp.catalog.records import catalog_of
from lspgate_lsp.manage.control import try_out
from lspgate_lsp.services import LspServices
from lspgate_lsp.together import all_of

_MAX_FOLDERS = 200
_MAX_LAUNCHES = 4
"""Per language. A monorepo may have hundreds of projects."""
_AT_ONCE = 3

Row = dict[str, Any]


async def doctor(services: LspServices, call: Call, _: Params) -> Result:
    services.selector.forget()
    catalog, rules = catalog_of(call.config), call.place.rules
    languages: dict[str, list[str]] = {}
    for path in await services.listings.files(call, call.place.root):
        if language := catalog.language_id(rules.name(path)):
            languages.setdefault(language, []).append(path)
    room = asyncio.Semaphore(_AT_ONCE)

    async def examine(language: str, files: list[str]) -> Row:
        async with room:
            servers, notes = await _examine(services, call, files)
        row = {"language": language, "files": len(files), "servers": servers, "notes": notes}
        return {**row, "data": not catalog.is_code(rules.name(files[0]))}

    rows = await all_of([examine(language, files) for language, files in languages.items()])
    rows.sort(key=lambda row: (row["data"], -row["files"]))
    ill = [row["language"] for row in rows if _is_ill(row)]
    lines = [line for row in rows for line in _lines(row)]
    lines += [f"Note: {note}" for note in call.config.notes]
    if ill:
        lines.append(f"Cannot be checked on {call.place.name}: {', '.join(ill)}.")
    elif all(row["data"] for row in rows):
        lines.append(f"{call.place.root} holds no code in a language of `lspgate server list`.")
    else:
        lines.append(f"Every server that this code needs works on {call.place.name}.")
    data = {"languages": rows}
    return Result("problems" if ill else "ok", "\n".join(lines), data=data, exit=int(bool(ill)))


async def _examine(
    services: LspServices, call: Call, files: list[str]
) -> tuple[list[Row], list[str]]:
    samples: dict[str, str] = {}
    for path in sorted(files, key=lambda path: path.count(call.place.rules.separator)):
        samples.setdefault(call.place.rules.parent(path), path)
    launches: dict[str, tuple[Launch, str]] = {}
    missing: dict[str, Failure] = {}
    notes: list[str] = []
    for sample in list(samples.values())[:_MAX_FOLDERS]:
        try:
            selection = await services.selector.look(call, sample)
        except Failure as failure:
            if failure.reason != "disabled":
                raise
            selection = Selection(notes=[failure.message] if not notes else [])
        for launch in selection.launches:
            launches.setdefault(launch.key, (launch, sample))
        missing.update(selection.missing)
        notes += selection.notes
        notes += [selection.python.problem] if selection.python and selection.python.problem else []
    if (untried := len(launches) - _MAX_LAUNCHES) > 0:
        notes.append(f"Not tried: {counted(untried, 'more project')}.")
    rows = [await _try(services, call, *pair) for pair in list(launches.values())[:_MAX_LAUNCHES]]
    rows += [{"id": id, "state": "missing", "detail": why.message} for id, why in missing.items()]
    return rows, list(dict.fromkeys(notes))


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
