"""What would clear a finding: a rule's `fix`, or its server's quick fixes."""

import re
from collections.abc import Callable, Sequence
from dataclasses import replace

from lspgate.api import Call, Failure, SourceFile, counted, servers_of
from lspgate.api.results import some_of
from lspgate_repairs.edits import Edit, Point
from lspgate_repairs.proposals import Proposal, WorkspaceEdit
from lspgate_repairs.quick_fixes import imports, offers_for, span_of

Wanted = Callable[[Point, Point], bool]
"""Whether the finding with this range is meant."""

_MAX_FINDINGS = 200
_MAX_PROPOSALS = 10
_STUB = re.compile(r"not implemented|unimplemented|todo!", re.IGNORECASE)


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
    codes = [code] if code else [*{d.code: None for d in serious if wanted(*span_of(file, d))}]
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
    others = [other.title for each in options for other in each[1:] if imports(other)]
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
            if wanted(*span_of(file, found)):
                if fix is None:
                    raise Failure("no-repair", f"{code} has no `fix`. {found.message}")
                title = f"Line {found.line}: {found.message}"
                change = WorkspaceEdit({file.path: [Edit(*span_of(file, found), fix)]})
                options.append([Proposal(title, found.source, code, change)])
    return options


async def _from_servers(
    call: Call, file: SourceFile, code: str, wanted: Wanted
) -> list[list[Proposal]]:
    [verdict] = await servers_of(call).verdicts(call, [file.path])
    options = []
    for part in verdict.parts:
        meant = [d for d in part.diagnostics if d.code == code and wanted(*span_of(file, d))]
        if meant:
            options += await offers_for(call, file, part, meant[:_MAX_FINDINGS])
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


def _adds_a_stub(proposal: Proposal) -> bool:
    """That would turn an error that the checker sees into one at run time."""
    return any(_STUB.search(e.text) for edits in proposal.change.edits.values() for e in edits)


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
