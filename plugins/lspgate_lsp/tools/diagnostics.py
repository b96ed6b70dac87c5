"""`LspDiagnostics` and `check`."""

from collections import Counter
from collections.abc import Sequence

from lspgate.api import Call, Diagnostic, Failure, Result, Verdict, counted
from lspgate.api.results import SEVERITIES
from lspgate_lsp.tools.findings import PAGE, causes, gaps_of
from lspgate_lsp.tools.paging import noted, page
from lspgate_lsp.tools.schemas import Check, Diagnostics
from lspgate_lsp.tools.what_if import try_content
from lspgate_projects.repository import changed_files
from lspgate_servers.services import LspServices
from lspgate_servers.verdicts.checker import Checker


async def diagnose(services: LspServices, call: Call, params: Diagnostics) -> Result:
    paths = [params.file_path] if params.file_path else []
    asked = Check.model_construct(paths=paths, content=params.content, offset=params.offset)
    return await check(services, call, asked)


async def check(services: LspServices, call: Call, params: Check) -> Result:
    if params.content is not None:
        return await try_content(call, params.paths[0], params.content, params.offset)
    paths, named = [], set()
    if not params.paths:
        paths = await changed_files(call)
        if not paths:
            return Result(text="No changed file to check. Name the folder `.` to check all.")
    for path, kind in zip(params.paths, await call.place.kinds(params.paths), strict=True):
        if kind == "folder":
            paths += await services.listings.files(call, path)
        else:
            paths.append(path)
            named.add(path)
    verdicts = await Checker(services, call).verdicts(list(dict.fromkeys(paths)))
    result = _report(call, verdicts, named, params.offset)
    if result.reason == "not-a-known-language" and not params.paths:
        return Result(text="No changed source file to check. Name the folder `.` to check all.")
    return result


def _report(call: Call, verdicts: Sequence[Verdict], named: set[str], offset: int) -> Result:
    found = sorted((d for verdict in verdicts for d in verdict.diagnostics), key=Diagnostic.rank)
    shown = [diagnostic for diagnostic in found if diagnostic.severity != "hint"]
    gaps: list[tuple[Verdict | None, Failure]]
    gaps = [(v, failure) for v in verdicts for failure in gaps_of(v, v.path in named)]
    checked = [v for v in verdicts if any(p.language_server and not p.failure for p in v.parts)]
    skipped = [v for v in verdicts if v.path not in named and not v.gaps]
    notes = [*call.config.notes, *(note for verdict in verdicts for note in verdict.notes)]
    notes += _skip_notes(skipped)
    if not gaps and not checked and not shown:
        nothing = "No file here is in a language with a server. See `lspgate doctor`."
        gaps = _left_out(skipped) or [(None, Failure("not-a-known-language", nothing))]
    lines = page(shown, offset, PAGE, Diagnostic.describe)
    data = {"checked": len(checked)}
    if gaps:
        partial = shown or any(not verdict.failures for verdict in checked)
        reason = "incomplete" if partial else gaps[0][1].reason
        lines += [_summary(shown, verdicts, checked)] if shown else []
        failure = Failure(reason, causes(gaps, many=len(verdicts) > 1 or not named)).to_result()
        text = "\n".join([failure.text, *lines, *noted(notes)])
        return Result(failure.status, text, reason, found, data=data)
    is_clean = all(diagnostic.severity == "info" for diagnostic in shown)
    text = "\n".join([*lines, _summary(shown, verdicts, checked), *noted(notes)])
    return Result("clean" if is_clean else "problems", text, None, found, data=data)


def _skip_notes(skipped: Sequence[Verdict]) -> list[str]:
    failures = (failure for verdict in skipped for failure in verdict.failures)
    counts = Counter(f.message for f in failures if f.reason == "no-server-installed")
    notes = [f"Skipped {counted(n, 'data file')}: {cause}" for cause, n in counts.most_common(3)]
    return notes + ([causes(left_out, many=True)] if (left_out := _left_out(skipped)) else [])


def _left_out(skipped: Sequence[Verdict]) -> list[tuple[Verdict | None, Failure]]:
    return [(v, f) for v in skipped for f in v.failures if f.data.get("outside_project")]


def _summary(
    shown: Sequence[Diagnostic], verdicts: Sequence[Verdict], checked: Sequence[Verdict]
) -> str:
    counts = Counter(diagnostic.severity for diagnostic in shown)
    parts = (part for verdict in verdicts for part in verdict.parts if not part.failure)
    who = ", ".join(dict.fromkeys(p.server_id for p in parts if p.language_server or p.diagnostics))
    files = {verdict.file for verdict in checked} | {diagnostic.file for diagnostic in shown}
    where = files.pop() if len(files) == 1 else counted(len(files), "file")
    problems = [counted(counts[kind], kind) for kind in SEVERITIES[:2] if counts[kind]]
    if not problems:
        return f"clean: no errors or warnings in {where} ({who})."
    return f"{' and '.join(problems)} in {where} ({who})."
