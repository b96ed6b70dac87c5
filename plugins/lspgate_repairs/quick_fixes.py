"""The quick fixes that servers offer for findings, the likeliest first."""

import re
from collections.abc import Sequence
from typing import Any

from lspgate.api import Call, CheckerResult, Diagnostic, Failure, SourceFile, servers_of
from lspgate_repairs.edits import Edit, Point
from lspgate_repairs.import_choice import as_the_project_does
from lspgate_repairs.proposals import Proposal, WorkspaceEdit, from_lsp

_UNKNOWN_NAME = re.compile(r"not defined|^undefined name", re.IGNORECASE)
_UNUSED_IMPORT = re.compile(r"imported (as \S+ )?and not used")
_ADDS_AN_IMPORT = re.compile(r"Line \d+: ((add|update) )?import\b|.*\bimporting\b", re.IGNORECASE)
_SUPPRESSION = re.compile(
    r"noqa|(type|pyright|ty|pyrefly): ?ignore|@ts-(ignore|nocheck|expect-error)|eslint-disable"
    r"|biome-ignore|shellcheck disable|nolint|#!?\[allow\(|@SuppressWarnings|rubocop:disable",
    re.IGNORECASE,
)


async def offers_for(
    call: Call, file: SourceFile, part: CheckerResult, meant: Sequence[Diagnostic]
) -> list[list[Proposal]]:
    if not part.language_server:
        return [[] for _ in meant]
    options = await _quick_fixes(call, file, part.server_id, meant)
    lacking = [d for d, own in zip(meant, options, strict=True) if not own]
    unknown = [found for found in lacking if _UNKNOWN_NAME.search(found.message)]
    if unknown and servers_of(call).language_of(call, file.path) == "python":
        # pyright, mypy and ruff offer no imports. ty does, and comes with lspgate.
        try:
            offers = dict(zip(unknown, await _quick_fixes(call, file, "ty", unknown), strict=True))
            options = [own or offers.get(d, []) for d, own in zip(meant, options, strict=True)]
        except Failure as failure:
            if failure.reason in ("no-response", "server-error"):  # It might have offered one.
                raise
    return options


async def _quick_fixes(
    call: Call, file: SourceFile, server_id: str, meant: Sequence[Diagnostic]
) -> list[list[Proposal]]:
    async def request(method: str, params: dict[str, Any]) -> Any:
        try:
            return await servers_of(call).request(call, file.path, method, params, server_id)
        except Failure as failure:
            if failure.reason != "unsupported-language":
                raise
            return None

    async def offered(raw: Any, kind: str) -> list[Any]:
        asked = {"range": raw["range"], "context": {"diagnostics": [raw], "only": [kind]}}
        return [
            action
            for action in await request("textDocument/codeAction", asked) or ()
            if isinstance(action, dict) and "disabled" not in action
            if str(action.get("kind") or kind).startswith(kind)
        ]

    is_go = servers_of(call).language_of(call, file.path) == "go"
    # Some servers keep the fix in a diagnostic's `data`, which a verdict does not carry.
    pulled = (await request("textDocument/diagnostic", {}) or {}).get("items", [])
    options = []
    for found in meant:
        raw = _as_sent(file, found, pulled)
        actions = await offered(raw, "quickfix")
        # gopls has no fix for an unused import, and its fixes for several missing ones collide.
        adds = any(str(action.get("title")).startswith("Add import") for action in actions)
        if is_go and (adds or _UNUSED_IMPORT.search(found.message)):
            actions = await offered(raw, "source.organizeImports") or actions
        proposals = []
        for action in sorted(actions, key=lambda action: not action.get("isPreferred")):
            if not action.get("edit") and "data" in action:
                action = await request("codeAction/resolve", action) or action
            change = from_lsp(call, action.get("edit"))
            if change and not _hides(change, file):
                title = f"Line {found.line}: {action.get('title')}"
                proposals.append(Proposal(title, server_id, found.code, change))
        # An unknown name more likely lacks its import than a declaration or another spelling.
        proposals.sort(key=lambda proposal: not imports(proposal))
        options.append(await as_the_project_does(call, proposals))
    return options


def imports(proposal: Proposal) -> bool:
    return bool(_ADDS_AN_IMPORT.match(proposal.title))


def _as_sent(file: SourceFile, found: Diagnostic, pulled: Sequence[Any]) -> Any:
    span = Edit(*span_of(file, found), "").to_lsp()["range"]
    for raw in pulled:
        if str(raw.get("code")) == found.code and raw.get("range") == span:
            return raw
    if _UNKNOWN_NAME.search(found.message):  # Another checker may have found it.
        for raw in pulled:
            if raw["range"]["start"] == span["start"] and _UNKNOWN_NAME.search(raw["message"]):
                return raw
    code = int(found.code) if found.code.isdecimal() else found.code
    return {"range": span, "code": code, "source": found.source, "message": found.message}


def _hides(change: WorkspaceEdit, file: SourceFile) -> bool:
    """Servers offer to suppress a finding as a quick fix, and that repairs nothing."""
    for edit in change.edits.get(file.path, ()):
        last = edit.end[0] + (edit.end[1] > 0)
        replaced = "".join(file.lines[edit.start[0] : last]) if edit.start != edit.end else ""
        if len(_SUPPRESSION.findall(edit.text)) > len(_SUPPRESSION.findall(replaced)):
            return True
    return False


def _point(file: SourceFile, line: int, character: int) -> Point:
    position = file.to_lsp(line, character)
    return position["line"], position["character"]


def span_of(file: SourceFile, found: Diagnostic) -> tuple[Point, Point]:
    end = found.end_line or found.line, found.end_character or found.character
    return _point(file, found.line, found.character), _point(file, *end)
