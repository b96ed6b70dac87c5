"""`LspGoToDefinition`, `LspFindReferences` and `LspHover`."""

from collections.abc import Awaitable, Callable, Sequence
from dataclasses import replace
from itertools import compress
from typing import Any, TypeVar

from lspgate.api import Call, Location, Result, counted
from lspgate_lsp.tools.locations import Target, describe, distinct, locate, targets
from lspgate_lsp.tools.paging import finish, page
from lspgate_lsp.tools.positions import resolve
from lspgate_lsp.tools.requests import Answer, FileRequest, ask
from lspgate_lsp.tools.schemas import Definition, Position, References
from lspgate_lsp.tools.search.coverage import are_current, cover_definition
from lspgate_lsp.tools.search.references import Finder
from lspgate_servers.services import LspServices
from lspgate_servers.sessions.notifications import Raw

T = TypeVar("T")

_PAGE = 30
_HOVER_CHARACTERS = 4000
_KINDS = {
    "definition": ("textDocument/definition", "definition"),
    "type": ("textDocument/typeDefinition", "type definition"),
    "implementation": ("textDocument/implementation", "implementation"),
    "references": ("textDocument/references", "reference"),
    "callers": ("textDocument/references", "incoming call"),
    "callees": ("textDocument/prepareCallHierarchy", "callee"),
}


async def find(services: LspServices, call: Call, params: Definition | References) -> Result:
    answer = await located(services, call, params)
    lines = page(answer.value, params.offset, _PAGE, describe)
    lines += _count(answer.value, _KINDS[params.kind][1], answer.server_id)
    return replace(finish(lines, answer.notes, answer.gap), locations=answer.value)


async def located(
    services: LspServices, call: Call, params: Definition | References
) -> Answer[list[Location]]:
    method = _KINDS[params.kind][0]
    finder = Finder(services, call)
    searches = {
        "implementation": finder.implementations,
        "references": finder.references,
        "callers": finder.callers,
    }

    async def start(request: FileRequest, at: Raw, _: str) -> Location:
        line, character = request.file.from_lsp(at["position"])
        return Location(call.show(request.file.path), line, character, request.file.line(line))

    async def question(request: FileRequest, at: Raw, word: str) -> list[Location]:
        session = request.session
        if session.server.launch.record.searches_open_files:
            await cover_definition(services, call, session, request.file.path, word)
        reply = await session.ask(method, at, request.file)
        if params.kind == "callees":
            found = await _callees(request, reply or [])
        else:
            found = targets(reply, None if params.kind == "type" else word)
        internal = session.server.launch.record.internal_paths
        found = [each for each in found if not any(part in each.uri for part in internal)]
        return await locate(call, [*compress(found, await are_current(call, session, found))])

    if search := searches.get(params.kind):
        answer = await search((await _ask_at(services, call, params, method, start)).value)
    else:
        answer = await _ask_at(services, call, params, method, question)
    return replace(answer, value=distinct(answer.value))


async def hover(services: LspServices, call: Call, params: Position) -> Result:
    async def question(request: FileRequest, at: Raw, _: str) -> str:
        reply = await request.session.ask("textDocument/hover", at, request.file)
        return _markdown(reply["contents"] if reply else "").strip()

    answer = await _ask_at(services, call, params, "textDocument/hover", question)
    whole, end = answer.value, params.offset + _HOVER_CHARACTERS
    lines = [whole[params.offset : end] or f"{answer.server_id} has nothing to say there."]
    if len(whole) > end:
        lines.append(f"… {len(whole) - end:,} more characters; ask again with offset={end}.")
    return replace(finish(lines, answer.notes), data={"hover": whole, "server": answer.server_id})


async def _ask_at(
    services: LspServices,
    call: Call,
    params: Position,
    method: str,
    question: Callable[[FileRequest, Raw, str], Awaitable[T]],
) -> Answer[T]:
    async def at_position(request: FileRequest) -> T:
        at = await resolve(request, params)
        position = {"position": request.file.to_lsp(at.line, at.character)}
        return await question(request, position, at.word(request.file))

    assert params.file_path
    return await ask(services, call, params.file_path, method, at_position)


async def _callees(request: FileRequest, items: Sequence[Raw]) -> list[Target]:
    """Each is shown where it is defined."""
    return [
        Target(edge["to"]["uri"], edge["to"]["selectionRange"], edge["to"]["name"])
        for item in items
        for edge in await request.session.ask("callHierarchy/outgoingCalls", {"item": item}) or ()
    ]


def _count(locations: Sequence[Location], noun: str, server_id: str) -> list[str]:
    if not locations:
        return [f"{server_id} found no {noun}."]
    files = counted(len({location.file for location in locations}), "file")
    return [f"{counted(len(locations), noun)} in {files}."] if locations[1:] else []


def _markdown(contents: Any) -> str:
    if isinstance(contents, list):
        return "\n\n".join(map(_markdown, contents))
    if isinstance(contents, dict) and "language" in contents:
        return f"```{contents['language']}\n{contents['value']}\n```"
    return str(contents["value"] if isinstance(contents, dict) else contents or "")
