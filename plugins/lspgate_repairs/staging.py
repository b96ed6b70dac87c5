"""From proposed edits to a transaction, and the edit gate that both planning and applying pass."""

import asyncio
import difflib
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from lspgate.api import Call, Failure, SourceFile
from lspgate.api.journal import PACKAGE_FOLDERS
from lspgate_repairs.edits import BadEdit, Edit, apply_edits
from lspgate_repairs.plans import FileEdits, Transaction

Edits = Mapping[str, Sequence[Edit]]
"""By absolute path."""

_NOT_SOURCE = PACKAGE_FOLDERS | {".git"}


@dataclass(frozen=True)
class Proposal:
    title: str
    source: str
    code: str | None
    edits: Edits


@dataclass(frozen=True)
class Rewrite:
    before: SourceFile
    after: SourceFile


def refusal(kind: str, cause: str, way_out: str) -> Failure:
    return Failure("gate", f"{cause}. Nothing was written. {way_out}", refusal=kind)


def edits_of(call: Call, workspace_edit: Any) -> Edits:
    """A server's `WorkspaceEdit`, by path."""
    edits: dict[str, list[Edit]] = {}
    try:
        for uri, raw_edits in _documents(workspace_edit):
            path = call.place.rules.from_uri(uri)
            if path is None:
                raise refusal("outside", f"The server would edit {uri}", "Make the change by hand.")
            edits.setdefault(path, []).extend(map(Edit.from_lsp, raw_edits))
    except (AttributeError, KeyError, TypeError) as error:
        message = "The language server proposed a malformed edit. Report it to its makers."
        raise Failure("server-error", message) from error
    return edits


def _documents(workspace_edit: Any) -> Iterator[tuple[str, Any]]:
    if not workspace_edit.get("documentChanges"):
        yield from (workspace_edit.get("changes") or {}).items()
        return
    for change in workspace_edit["documentChanges"]:
        if "kind" in change:
            cause = f"The server would {change['kind']} a file, and a repair only edits files"
            raise refusal("file-operation", cause, "Make the change by hand.")
        yield change["textDocument"]["uri"], change["edits"]


async def admit(call: Call, path: str) -> str:
    """The true path of a file that a repair may write."""
    real = await call.place.admit(path)
    inside = call.place.rules.relative(real, call.place.boundary(real) or call.place.root)
    if _NOT_SOURCE.intersection(inside.split("/")):
        cause = f"{call.show(real)} is not the project's own source"
        raise refusal("outside", cause, "Change only names and code that the project owns.")
    return real


def rewrite(call: Call, file: SourceFile, edits: Sequence[Edit]) -> Rewrite:
    try:
        return Rewrite(file, SourceFile(file.path, apply_edits(file.data, edits)))
    except BadEdit as bad:
        cause = f"In {call.show(file.path)}, {bad}"
        raise refusal(bad.kind, cause, "Plan again, or make the change by hand.") from bad


async def stage(call: Call, proposal: Proposal) -> Transaction | None:
    """The proposal bound to the files as they are now; None if it would change nothing."""
    by_file: dict[str, list[Edit]] = {}
    for path, edits in proposal.edits.items():
        by_file.setdefault(await admit(call, path), []).extend(edits)
    files, diffs = [], []
    for path, edits in sorted(by_file.items()):
        change, name = rewrite(call, await call.read(path), edits), call.show(path)
        if change.before.data != change.after.data:
            files.append(FileEdits(name, change.before.digest, change.after.digest, edits))
            diffs.append(await asyncio.to_thread(_diff, name, change))
    if not files:
        return None
    return Transaction(proposal.title, proposal.source, proposal.code, files, "".join(diffs))


def _diff(name: str, change: Rewrite) -> str:
    """In git's form: lines end at a line feed alone, and keep their BOM and carriage return."""

    def lines(file: SourceFile) -> list[str]:
        *whole, last = file.data.decode(errors="replace").split("\n")
        ending = [f"{last}\n\\ No newline at end of file\n"] if last else []
        return [f"{line}\n" for line in whole] + ending

    old, new = lines(change.before), lines(change.after)
    return "".join(difflib.unified_diff(old, new, f"a/{name}", f"b/{name}"))
