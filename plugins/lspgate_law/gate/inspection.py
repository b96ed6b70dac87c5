"""Looking at the files: which findings count, and what the checkers' work says of each axis."""

import os
from collections.abc import Hashable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

from lspgate.api import Call, Failure, Judge, Verdict, counted
from lspgate_law.conformance import Standing
from lspgate_law.gate.contents import servers_of
from lspgate_law.gate.faults import Grader
from lspgate_law.mesh.state import Fault

_NOT_THE_SERVERS = ("unreadable", "not-authorized")


@dataclass(frozen=True)
class Inspection:
    scope: str
    """What was judged, in words."""
    verdicts: Sequence[Verdict]
    faults: Sequence[Fault]
    """The errors and warnings that count."""
    doubts: Sequence[str]
    """What could not be checked, each with its next step."""
    standings: Sequence[Standing]


async def inspect_changes(call: Call, base: str | None, everything: bool) -> Inspection:
    """What differs from the merge base with `base`. Without git, or on request, every file."""
    grader = await Grader.of(call)
    judges: list[Judge] = call.host.collect("lspgate_judge")
    changes = None if everything or not judges else await judges[0].changes(call, base or "HEAD")
    if changes is None:
        if base is not None and not everything:
            raise Failure("bad-request", "--base needs a git repository. Leave it out here.")
        return await inspect_paths(call, [call.place.root])
    judged = [change for change in changes if not grader.excludes(call.show(change.path))]
    judgement = await judges[0].judge(call, judged)
    verdicts = [verdict for verdict in judgement.verdicts if not grader.excludes(verdict.file)]
    faults, unsure = [], []
    for found in judgement.new:
        fault = grader.fault(found.part, found.diagnostic)
        if grader.excludes(fault["file"]) or fault["severity"] not in ("error", "warning"):
            continue
        if not (found.may_be_older or found.part.stand_in):
            faults.append(fault)
        elif fault["severity"] == "error":
            why = "may be older" if found.may_be_older else "is from a checker that stands in"
            unsure.append(
                Standing(fault["axis"], "unknown", f"{found.diagnostic.describe(200)} {why}.")
            )
    if judgement.cut_short:
        cause = "The change has too many dependents to check. Use `lspgate gate check --all`."
        unsure.append(Standing("Type", "unknown", cause))
    scope = f"{counted(len(judged), 'file')} changed since {base or 'HEAD'}"
    return _conclude(grader, scope, verdicts, faults, unsure)


async def inspect_paths(call: Call, paths: Sequence[str]) -> Inspection:
    """Every finding in these files and folders, however old."""
    grader, servers = await Grader.of(call), servers_of(call)
    files = []
    for path, kind in zip(paths, await call.place.kinds(paths), strict=True):
        if kind is None:
            raise Failure("unreadable", f"{call.show(path)} does not exist. Check the path.")
        files += await servers.files(call, path) if kind == "folder" else [path]
    files = [path for path in sorted(files) if not grader.excludes(call.show(path))]
    verdicts = await servers.verdicts(call, files)
    parts = [part for verdict in verdicts for part in verdict.parts]
    unsure = [
        Standing(f["axis"], "unknown", f"{f['file']} has errors from {f['server_id']}, a stand-in.")
        for f in grader.faults(part for part in parts if part.stand_in)
        if f["severity"] == "error"
    ]
    faults = grader.faults(part for part in parts if not part.stand_in)
    found = _conclude(grader, f"all of {counted(len(files), 'file')}", verdicts, faults, unsure)
    if any(part.language_server and not part.failure for part in parts):
        return found
    # That no file changed proves that nothing is new. That no server had a say proves nothing.
    unasked = [Standing(axis, "unknown", "no server answered") for axis in ("Protocol", "Type")]
    doubted = [standing for standing in found.standings if standing.status == "unknown"]
    return replace(found, standings=[*doubted, *unasked, *found.standings])


def _conclude(
    grader: Grader,
    scope: str,
    verdicts: Sequence[Verdict],
    faults: Sequence[Fault],
    unsure: list[Standing],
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
        unsure += [Standing(axis, "unknown", cause) for axis in sorted(axes_of[message])]
    unsure += [Standing("Domain", "unknown", error) for error in grader.book.errors]

    answers = [
        (verdict.file, part.server_id)
        for verdict in verdicts
        for part in verdict.parts
        if part.language_server and not part.failure
    ]
    answered = ", ".join(sorted({server for _, server in answers}))
    typed = counted(len({file for file, _ in answers}), "source file")
    standings = [
        Standing("Protocol", "admitted", f"{answered} answered" if answers else "no server needed"),
        Standing("Type", "admitted", f"no error counts in {typed}"),
    ]
    rules = [rule.axis for rule in grader.book.rules.values()]
    for axis in sorted(set(rules)):
        ran = f"{counted(rules.count(axis), 'rule')} on {counted(len(verdicts), 'file')}"
        standings.append(Standing(axis, "admitted", f"no error counts from {ran}"))
    doubts = list(dict.fromkeys(standing.reason for standing in unsure))
    return Inspection(scope, verdicts, faults, doubts, [*unsure, *standings])


async def git_stamp(call: Call, base: str | None) -> Hashable:
    """Differs when the base may have moved, which no journal shows."""
    if call.place.on_host and base is None:
        return _host_stamp(call.place.root)
    try:
        argv = ["git", "rev-parse", "HEAD", "--end-of-options", base or "HEAD"]
        return (await call.place.run(argv, call.place.root)).stdout
    except Failure as failure:
        if failure.reason != "server-error":
            raise
        return None


def _host_stamp(root: str) -> Hashable:
    """The same from git's own files, which takes a fiftieth of the time of running git."""
    while not os.path.exists(f"{root}/.git"):
        if root == (root := os.path.dirname(root)):
            return None
    own = common = f"{root}/.git"
    stamp: list[Hashable] = []
    if os.path.isfile(own):
        own = common = os.path.join(root, _first_line(own).removeprefix("gitdir: "))
        common = os.path.join(own, _first_line(f"{own}/commondir"))
    head = _first_line(f"{own}/HEAD")
    stamp += head, _first_line(f"{common}/{head.removeprefix('ref: ')}")
    for name in ("packed-refs", "info/exclude", "reftable/tables.list"):
        stamp.append(_status(f"{common}/{name}"))
    return *stamp, _status(f"{own}/index"), _status(f"{own}/reftable/tables.list")


def _first_line(path: str) -> str:
    with suppress(OSError, ValueError):
        return os.fsdecode(Path(path).read_bytes()).partition("\n")[0].strip()
    return ""


def _status(path: str) -> Hashable:
    with suppress(OSError):
        status = os.stat(path)
        return status.st_ino, status.st_size, status.st_mtime_ns
    return None
