"""What would clear a finding: a rule's `fix`, or its server's quick fixes."""

import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any

from lspgate.api import Call, CheckerResult, Diagnostic, Failure, SourceFile, counted, servers_of
from lspgate_repairs.edits import Edit, Point
from lspgate_repairs.proposals import Proposal, WorkspaceEdit, from_lsp, some_of

Wanted = Callable[[Point, Point], bool]
"""Whether the finding with this range is meant."""

_MAX_FINDINGS = 200
_MAX_PROPOSALS = 10
_UNKNOWN_NAME = re.compile(r"not defined|^undefined name", re.IGNORECASE)
_UNUSED_IMPORT = re.compile(r"imported (as \S+ )?and not used")
_STUB = re.compile(r"not implemented|unimplemented|todo!", re.IGNORECASE)
_ADDS_AN_IMPORT = re.compile(r"Line \d+: ((add|update) )?import\b|.*\bimporting\b", re.IGNORECASE)
_SUPPRESSION = re.compile(
    r"noqa|(type|pyright|ty|pyrefly): ?ignore|@ts-(ignore|nocheck|expect-error)|eslint-disable"
    r"|biome-ignore|shellcheck disable|nolint|#!?\[allow\(|@SuppressWarnings|rubocop:disable",
    re.IGNORECASE,
)


async def propose_fixes(call: Call, path: str, code: str, wanted: Wanted) -> list[Proposal]:
    """Where there are several findings, the first proposal fixes as many as go together."""
    file = await call.read(path)
    options = await _from_rules(call, file, code, wanted)
    options = options or await _from_servers(call, file, code, wanted)
    best = [proposals[0] for proposals in options if proposals]
    if not best:
        raise _no_fix(call, path, [code])
    single = [proposal for proposals in options for proposal in proposals]
    together = [_together(best, len(options))] if len(best) > 1 else []
    return [*together, *single][:_MAX_PROPOSALS]


async def propose_fix(call: Call, path: str, code: str | None, line: int | None) -> Proposal:
    """The best fix of each error and warning, or of each finding with this code, as one."""

    def wanted(start: Point, end: Point) -> bool:
        return line is None or start[0] < line <= end[0] + 1

    file = await call.read(path)
    [verdict] = await servers_of(call).verdicts(call, [path])
    serious = [d for d in verdict.diagnostics if d.severity in ("error", "warning")]
    codes = [code] if code else [*{d.code: None for d in serious if wanted(*_span(file, d))}]
    if verdict.gaps and not codes:
        raise verdict.gaps[0]
    options: list[list[Proposal]] = []
    for each in codes:
        try:
            ruled = await _from_rules(call, file, each, wanted)
            options += ruled or await _from_servers(call, file, each, wanted)
        except Failure as failure:
            if code or failure.reason != "no-repair":
                raise
            options.append([])
    if not code:
        options = [[each for each in offers if not _adds_a_stub(each)] for offers in options]
    best = [proposals[0] for proposals in options if proposals]
    if not best:
        if codes:
            raise _no_fix(call, path, codes)
        return Proposal("Fix", "fix", None, WorkspaceEdit(), notes=["There is nothing to fix."])
    others = [other.title for each in options for other in each[1:] if _imports(other)]
    notes = [f"Also offered: {some_of(list(dict.fromkeys(others)), 5)}."] if others else []
    whole = _together(best, len(options)) if options[1:] else best[0]
    return replace(whole, notes=notes)


def _no_fix(call: Call, path: str, codes: Sequence[str]) -> Failure:
    what = f"{some_of(codes)} in {call.show(path)}"
    return Failure("no-repair", f"No fix is offered for {what}, but for hiding it. Edit the file.")


async def _from_rules(
    call: Call, file: SourceFile, code: str, wanted: Wanted
) -> list[list[Proposal]]:
    options = []
    for group in await call.host.notify("lspgate_fixes", call=call, file=file, code=code):
        for found, fix in group:
            if wanted(*_span(file, found)):
                if fix is None:
                    raise Failure("no-repair", f"{code} has no `fix`. {found.message}")
                title = f"Line {found.line}: {found.message}"
                change = WorkspaceEdit({file.path: [Edit(*_span(file, found), fix)]})
                options.append([Proposal(title, found.source, code, change)])
    return options


async def _from_servers(
    call: Call, file: SourceFile, code: str, wanted: Wanted
) -> list[list[Proposal]]:
    [verdict] = await servers_of(call).verdicts(call, [file.path])
    options = []
    for part in verdict.parts:
        meant = [d for d in part.diagnostics if d.code == code and wanted(*_span(file, d))]
        if meant:
            options += await _ask(call, file, part, meant[:_MAX_FINDINGS])
    if options:
        return options
    if verdict.gaps:
        raise verdict.gaps[0]
    present = dict.fromkeys(f"{d.code} (line {d.line})" for d in verdict.diagnostics if d.code)
    raise Failure(
        "bad-position",
        f"{verdict.file} has no such finding {code}. "
        f"Its findings: {', '.join([*present][:10]) or 'none'}.",
    )


async def _ask(
    call: Call, file: SourceFile, part: CheckerResult, meant: Sequence[Diagnostic]
) -> list[list[Proposal]]:
    if not part.language_server:
        return [[] for _ in meant]
    options = await _quick_fixes(call, file, part.server_id, meant)
    lacking = [d for d, own in zip(meant, options, strict=True) if not own]
    unknown = [found for found in lacking if _UNKNOWN_NAME.search(found.message)]
    if unknown and servers_of(call).language_of(call, file.path) == "python":
        # pyright, mypy and ruff offer no imports. ty does, and comes with lspgate.
        with suppress(Failure):
            offers = dict(zip(unknown, await _quick_fixes(call, file, "ty", unknown), strict=True))
            options = [own or offers.get(d, []) for d, own in zip(meant, options, strict=True)]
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
        options.append(sorted(proposals, key=lambda proposal: not _imports(proposal)))
    return options


def _adds_a_stub(proposal: Proposal) -> bool:
    """That would turn an error that the checker sees into one at run time."""
    return any(_STUB.search(e.text) for edits in proposal.change.edits.values() for e in edits)


def _imports(proposal: Proposal) -> bool:
    return bool(_ADDS_AN_IMPORT.match(proposal.title))


def _as_sent(file: SourceFile, found: Diagnostic, pulled: Sequence[Any]) -> Any:
    span = Edit(*_span(file, found), "").to_lsp()["range"]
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


def _together(proposals: Sequence[Proposal], findings: int) -> Proposal:
    whole = WorkspaceEdit()
    merged = whole.edits
    fixed = 0
    for proposal in proposals:
        fresh = {
            path: [edit for edit in edits if edit not in merged.get(path, ())]
            for path, edits in proposal.change.edits.items()
        }
        pairs = (
            (new, old) for path in fresh for new in fresh[path] for old in merged.get(path, ())
        )
        if not any(new.overlaps(old) for new, old in pairs):
            fixed += 1
            whole.created |= proposal.change.created
            whole.deleted |= proposal.change.deleted
            whole.moves += [move for move in proposal.change.moves if move not in whole.moves]
            for path, edits in fresh.items():
                merged.setdefault(path, []).extend(edits)
    share = "all" if fixed == findings else f"{fixed} of"
    codes = some_of(list(dict.fromkeys(str(proposal.code) for proposal in proposals)))
    title = f"Fix {share} {counted(findings, 'finding')} of {codes}"
    return replace(proposals[0], title=title, change=whole)


def _point(file: SourceFile, line: int, character: int) -> Point:
    position = file.to_lsp(line, character)
    return position["line"], position["character"]


def _span(file: SourceFile, found: Diagnostic) -> tuple[Point, Point]:
    end = found.end_line or found.line, found.end_character or found.character
    return _point(file, found.line, found.character), _point(file, *end)
