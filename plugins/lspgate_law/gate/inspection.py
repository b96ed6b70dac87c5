"""Looking at the files: which findings count, and what the checkers' work says of each axis."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from lspgate.api import Call, Failure, Verdict, changes_of, counted, servers_of
from lspgate.api.law import AxisStatus
from lspgate_law.gate.classifier import Classifier
from lspgate_law.state import RecordedFinding

_NOT_THE_SERVERS = ("unreadable", "not-authorized")


@dataclass(frozen=True)
class Inspection:
    scope: str
    """What was judged, in words."""
    verdicts: Sequence[Verdict]
    findings: Sequence[RecordedFinding]
    """The errors and warnings that count."""
    unknown_reasons: Sequence[str]
    """What could not be checked, each with its next step."""
    statuses: Sequence[AxisStatus]


async def inspect_changes(call: Call, base: str | None, everything: bool) -> Inspection:
    """What differs from the merge base with `base`. Without git, or on request, every file."""
    classifier = await Classifier.of(call)
    try:
        baseline = None if everything else await changes_of(call).merge_base(call, base or "HEAD")
        report = (
            await changes_of(call).judge(call, baseline, classifier.settings.excludes)
            if baseline
            else None
        )
    except Failure as failure:
        if failure.reason not in ("unreadable", "bad-state", "no-response"):
            raise
        cause = f"The changes could not be checked: {failure.message}"
        unsure = [AxisStatus(axis, "unknown", cause) for axis in ("Type", "Security", "Domain")]
        return _conclude(classifier, f"the changes since {base or 'HEAD'}", (), (), unsure)
    if report is None:
        if base is not None and not everything:
            raise Failure("bad-request", "--base needs a git repository. Leave it out here.")
        return await inspect_paths(call, [call.place.root])
    judged = [path for path in report.changes.paths if not classifier.settings.excludes(path)]
    verdicts = report.verdicts
    findings, unsure = [], []
    for found in report.new:
        finding = classifier.finding(found.part, found.diagnostic)
        if finding["severity"] not in ("error", "warning"):
            continue
        if not (found.may_be_older or found.part.stand_in):
            findings.append(finding)
        elif finding["severity"] == "error":
            why = "may be older" if found.may_be_older else "is from a checker that stands in"
            unsure.append(
                AxisStatus(finding["axis"], "unknown", f"{found.diagnostic.describe(200)} {why}.")
            )
    scope = f"{counted(len(judged), 'file')} changed since {base or 'HEAD'}"
    return _conclude(classifier, scope, verdicts, findings, unsure)


async def inspect_paths(call: Call, paths: Sequence[str]) -> Inspection:
    """Every finding in these files and folders, however old."""
    classifier, servers = await Classifier.of(call), servers_of(call)
    files = []
    for path, kind in zip(paths, await call.place.kinds(paths), strict=True):
        if kind is None:
            raise Failure("unreadable", f"{call.show(path)} does not exist. Check the path.")
        files += await servers.files(call, path) if kind == "folder" else [path]
    files = [path for path in sorted(files) if not classifier.settings.excludes(call.show(path))]
    verdicts = await servers.verdicts(call, files)
    if not await servers.confirm(call):
        verdicts = await servers.verdicts(call, files)
    parts = [part for verdict in verdicts for part in verdict.parts]
    unsure = [
        AxisStatus(
            f["axis"], "unknown", f"{f['file']} has errors from {f['server_id']}, a stand-in."
        )
        for f in classifier.findings(part for part in parts if part.stand_in)
        if f["severity"] == "error"
    ]
    findings = classifier.findings(part for part in parts if not part.stand_in)
    found = _conclude(
        classifier, f"all of {counted(len(files), 'file')}", verdicts, findings, unsure
    )
    if any(part.language_server and not part.failure for part in parts):
        return found
    # That no file changed proves that nothing is new. That no server had a say proves nothing.
    unasked = [AxisStatus(axis, "unknown", "no server answered") for axis in ("Protocol", "Type")]
    unknown = [one for one in found.statuses if one.status == "unknown"]
    return replace(found, statuses=[*unknown, *unasked, *found.statuses])


def _conclude(
    classifier: Classifier,
    scope: str,
    verdicts: Sequence[Verdict],
    findings: Sequence[RecordedFinding],
    unsure: list[AxisStatus],
) -> Inspection:
    gaps: dict[str, list[str]] = {}
    axes_of: dict[str, set[str]] = {}
    for verdict in verdicts:
        ruled = [part.failure for part in verdict.parts if not part.language_server]
        for gap in verdict.gaps:
            # A link that leaves the workspace, or leads nowhere, is no source file of its own.
            if gap.reason == "not-authorized" and not verdict.is_code:
                continue
            gaps.setdefault(gap.message, []).append(verdict.file)
            if gap.reason in _NOT_THE_SERVERS:
                axes_of[gap.message] = {"Type", "Security", "Domain"}
            else:
                axes_of[gap.message] = (
                    {"Security", "Domain"} if gap in ruled else {"Protocol", "Type"}
                )
    for message, files in gaps.items():
        more = f" and {counted(len(files) - 1, 'other file')}" if files[1:] else ""
        cause = f"{files[0]}{more} could not be checked: {message}"
        unsure += [AxisStatus(axis, "unknown", cause) for axis in sorted(axes_of[message])]
    if unsure:  # Whoever reads why the result is unknown should read what mends it.
        lacks = dict.fromkeys(lack for verdict in verdicts for lack in verdict.lacks)
        unsure[:0] = [AxisStatus("Type", "unknown", lack) for lack in lacks]
    unsure += [AxisStatus("Domain", "unknown", error) for error in classifier.book.errors]

    answers = [
        (verdict.file, part.server_id)
        for verdict in verdicts
        for part in verdict.parts
        if part.language_server and not part.failure
    ]
    answered = ", ".join(sorted({server for _, server in answers}))
    typed = counted(len({file for file, _ in answers}), "source file")
    statuses = [
        AxisStatus(
            "Protocol", "admitted", f"{answered} answered" if answers else "no server needed"
        ),
        AxisStatus("Type", "admitted", f"no error counts in {typed}"),
    ]
    rules = [rule.axis for rule in classifier.book.rules.values()]
    for axis in sorted(set(rules)):
        ran = f"{counted(rules.count(axis), 'rule')} on {counted(len(verdicts), 'file')}"
        statuses.append(AxisStatus(axis, "admitted", f"no error counts from {ran}"))
    unknown_reasons = list(dict.fromkeys(one.reason for one in unsure))
    return Inspection(scope, verdicts, findings, unknown_reasons, [*unsure, *statuses])
