"""`LspGoToDefinition`, `LspFindReferences` and `LspHover`."""

from collections.abc import Awaitable, Callable, Sequence
from dataclasses import replace
from itertools import compress
from typing import Any, TypeVar

from lspgate.api import Call, Location, Result, counted
from lspgate_lsp.servers.notifications import Raw
from lspgate_lsp.services import LspServices
from lspgate_lsp.tools.locations import Target, describe, distinct, locate, targets
from lspgate_lsp.tools.paging import finish, page
from lspgate_lsp.tools.positions import resolve
from lspgate_lsp.tools.quoted import ask_everywhere
from lspgate_lsp.tools.requests import Answer, FileRequest, ask
from lspgate_lsp.tools.schemas import Definition, Position, References
from lspgate_lsp.tools.search_scope import widen
from lspgate_lsp.tools.unindexed import are_current, introduce

T = TypeVar("T")

_PAGE = 30
_HOVER_CHARACTERS = 4000
_KINDS = {
    "definition": ("textDocument/definition", "definition"),
    "type": ("textDocument/typeDefinition", "type definition"),
    "implementation": ("textDocument/implementation", "implementation"),
    "references": ("textDocument/references", "reference"),
    "callers": ("textDocument/prepareCallHierarchy", "incoming call"),
    "callees": ("textDocument/prepareCallHierarchy", "callee"),
}
_PROJECT_WIDE = ("implementation", "references", "callers")


async def find(services: LspServices, call: Call, params: Definition | References) -> Result:
    method, noun = _KINDS[params.kind]

    async def question(request: FileRequest, at: Raw, word: str) -> list[Target]:
        gap = await introduce(services, call, request.session, word)
        found = await search(request, at, word)
        if params.kind in _PROJECT_WIDE:
            request.gap = request.gap or gap
        return list(compress(found, await are_current(call, request.session, found)))

    async def search(request: FileRequest, at: Raw, word: str) -> list[Target]:
        if params.kind in _PROJECT_WIDE:
            notes, request.gap = await widen(services, call, request.session, word)
            request.notes += notes
        if params.kind == "references":
            at = {**at, "context": {"includeDeclaration": True}}
            found = await ask_everywhere(call, request.session, method, at, request.file, word)
            return targets(found, word)
        reply = await request.session.ask(method, at, request.file)
        if params.kind in ("callers", "callees"):
            return await _calls(request, reply or [], params.kind == "callers")
        return targets(reply, None if params.kind == "type" else word)

    answer = await _ask_at(services, call, params, method, question)
    locations = distinct(await locate(call, answer.value))
    lines = page(locations, params.offset, _PAGE, describe)
    lines += _count(locations, noun, answer.server_id)
    return replace(finish(lines, answer.notes, answer.gap), locations=locations)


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


async def _calls(request: FileRequest, items: Sequence[Raw], incoming: bool) -> list[Target]:
    """Callers are shown where they call, and callees where they are defined."""
    found = []
    for item in items:
        if incoming:
            for edge in (
                await request.session.ask("callHierarchy/incomingCalls", {"item": item}) or ()
            ):
                ranges = edge["fromRanges"] or [edge["from"]["selectionRange"]]
                found += [Target(edge["from"]["uri"], span, item["name"]) for span in ranges]
        else:
            edges = await request.session.ask("callHierarchy/outgoingCalls", {"item": item}) or ()
            callees = [edge["to"] for edge in edges]
            found += [Target(to["uri"], to["selectionRange"], to["name"]) for to in callees]
    return found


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
