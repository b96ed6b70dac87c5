"""`release attempt`: the only place where evidence commands run."""

import asyncio
from collections.abc import Sequence
from dataclasses import replace

from lspgate.api import Call, Failure, Result
from lspgate.api.law import LAW
from lspgate_law.commands.params import Release
from lspgate_law.commands.snapshots import in_workspace
from lspgate_law.conformance import canonical_axis
from lspgate_law.contents import content_hashes
from lspgate_law.gate import formats
from lspgate_law.gate.check import check_workspace
from lspgate_law.gate.findings import diagnostics
from lspgate_law.hashing import digest, fingerprint
from lspgate_law.law import Law
from lspgate_law.registry import law_of

_EVIDENCE_SECONDS = 3600
_TAIL_LINES = 20


async def attempt(call: Call, params: Release) -> Result:
    if params.workspace:
        call = await in_workspace(call, params.workspace)
    law, outputs = law_of(call), []
    await law.ready()
    found = await check_workspace(law, call, params.base, params.all)
    if not (found.errors or found.refusals):
        for axis, argv in call.config.table(LAW).evidence.items():
            outputs += await _give_evidence(law, call, canonical_axis(axis), argv)
    call = call.renewed()
    tree = await law.contents.tree(call)
    found = await check_workspace(law, call, params.base, params.all)
    if tree != await law.contents.tree(call.renewed()):
        raise Failure("incomplete", "Files changed while they were judged. Ask again.")
    # A caller may ask for more than the workspace demands, and never for less.
    vector = replace(found.vector, strict_mode=found.vector.strict_mode or bool(params.strict_mode))
    admitted = vector.admits_release and found.gate != "BLOCKED"
    facts = {key: value for key, value in vector.to_json().items() if key != "reasons"}
    facts |= {
        "content_hash": content_hashes(tree)["content_hash"],
        "file_count": len(tree),
        "judged": found.scope,
    }
    outcome = "admitted" if admitted else "refused"
    entry = await law.record(
        call, "release", action="release.attempt", outcome=outcome, facts=facts
    )
    lines = [f"The release is {outcome}. Judged: {found.scope}.", *vector.rows(), *outputs]
    if found.gate != "CLEAR":
        lines.append(formats.as_text(replace(found, receipt_id=None), found.gate))
    lines += [*call.config.notes, f"Receipt: {entry.receipt_id}"]
    data = {**facts, **vector.to_json(), "released": admitted, "receipt_id": entry.receipt_id}
    if admitted:
        return Result(text="\n".join(lines), data=data)
    return Result("refused", "\n".join(lines), "gate", diagnostics(found.errors), data=data)


async def _give_evidence(law: Law, call: Call, axis: str, argv: Sequence[str]) -> list[str]:
    """Run one command and record what came of it. Returns the end of its output if it failed."""
    if not argv:
        raise Failure("bad-config", f"The evidence command for {axis} is empty. Name a program.")
    place, seconds = call.place, call.caller.timeout or _EVIDENCE_SECONDS
    before = await law.contents.tree(call.renewed())
    call.progress(f"Running the evidence for {axis}…")
    code, output, status = None, b"", "unknown"
    try:
        async with asyncio.timeout(seconds):
            done = await place.run(
                argv, place.root, path=[place.rules.join(place.root, ".venv", "bin")]
            )
        code, output = done.code, done.stdout + done.stderr
        # A shell's codes for a program that it could not start.
        status = "admitted" if code == 0 else "unknown" if code in (126, 127) else "refused"
        ending = f"exited with {code}"
    except TimeoutError:
        ending = f"did not end within {seconds:g} s"
    except Failure as failure:
        if failure.reason != "server-error":
            raise
        ending, output = "could not be started", failure.message.encode()
    after = await law.contents.tree(call.renewed())
    # New files are the command's own output. A change to others means that it ran on a mixture.
    moved = [file for file, known in before.items() if after.get(file) != known]
    if moved and status == "admitted":
        status, ending = "unknown", f"passed, but {moved[0]} changed while it ran"
    facts = {
        "axis": axis,
        "status": status,
        "ending": ending,
        "exit_code": code,
        "output_hash": digest(output).hex(),
        "command_hash": fingerprint(argv),
        **content_hashes(after),
    }
    await law.record(call, "evidence", action=f"evidence.{axis}", outcome=status, facts=facts)
    tail = output.decode(errors="replace").splitlines()[-_TAIL_LINES:]
    lines = [f"The command for {axis} {ending}:", *(f"    {line[:300]}" for line in tail)]
    return [] if status == "admitted" else lines
