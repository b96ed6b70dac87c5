"""`LspDiagnostics` with `content`: what a text would break if it were saved."""

from collections import Counter
from dataclasses import replace

from lspgate.api import Call, Diagnostic, Failure, Result, SourceFile, changes_of, counted
from lspgate.api.places import too_large, unreadable
from lspgate.api.results import SEVERITIES
from lspgate_lsp.tools.findings import PAGE, causes, gaps_of
from lspgate_lsp.tools.paging import noted, page


async def try_content(call: Call, path: str, content: str, offset: int) -> Result:
    shown, data = call.show(path), content.encode(errors="replace")
    if len(data) > (limit := call.config.limits.max_file_bytes):
        raise too_large(f"The text for {shown}", len(data), limit)
    if (kind := (await call.place.kinds([path]))[0]) not in (None, "file"):
        raise unreadable(path, kind)
    report = await changes_of(call).what_if(call, {path: SourceFile.of_text(path, data).data})
    new = sorted({found.diagnostic for found in report.new}, key=Diagnostic.rank)
    doubtful = {found.diagnostic for found in report.new if found.may_be_older}
    own = [found for v in report.verdicts if v.path == path for found in v.diagnostics]
    older = [found for found in own if found.severity in SEVERITIES[:2] and found not in new]

    def describe(found: Diagnostic) -> str:
        return found.describe() + " (may be older)" * (found in doubtful)

    counts = Counter(found.severity for found in new)
    brought = " and ".join(counted(counts[kind], f"new {kind}") for kind in sorted(counts))
    fixed = f", and fix {counted(report.fixed, 'error')}" if report.fixed else ""
    left = f"{shown} keeps {counted(len(older), 'older problem')}. " if older else ""
    checked = sum(any(not part.failure for part in v.parts) for v in report.verdicts)
    summary = (
        f"This text would bring {brought or 'no new error or warning'}{fixed}. {left}"
        f"Checked {counted(checked, 'file')}, and saved nothing."
    )
    notes = [*call.config.notes, *(note for verdict in report.verdicts for note in verdict.notes)]
    lines = page(new, offset, PAGE, describe)
    # A file that configures needs no server of its own, since it shows in the others.
    is_alone = len(report.verdicts) == 1
    gaps = [(v, gap) for v in report.verdicts for gap in gaps_of(v, is_alone)]
    if gaps:
        reason = gaps[0][1].reason if is_alone and not lines else "incomplete"
        failure = Failure(reason, causes(gaps, many=not is_alone)).to_result()
        result = replace(failure, text="\n".join([failure.text, *lines, *noted(notes)]))
    else:
        text = "\n".join([*lines, summary, *noted(notes)])
        result = Result("problems" if new or older else "clean", text)
    about = {"new_diagnostics": [vars(found) for found in new], "fixed": report.fixed}
    found = sorted({*own, *new}, key=Diagnostic.rank)
    return replace(result, diagnostics=found, data={"checked": checked, **about})
