"""What a server, a rule or lspgate itself would change, before any of it is checked."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

from lspgate.api import Call, Failure, servers_of
from lspgate_repairs.edits import Edit
from lspgate_repairs.plans import Move, after_moves


@dataclass
class WorkspaceEdit:
    """Paths are absolute. Edits name their files as they are before the moves."""

    edits: dict[str, list[Edit]] = field(default_factory=dict)
    created: set[str] = field(default_factory=set)
    deleted: set[str] = field(default_factory=set)
    moves: list[Move] = field(default_factory=list)

    @property
    def only_edits(self) -> bool:
        return not (self.created or self.deleted or self.moves)

    def __bool__(self) -> bool:
        return any(self.edits.values()) or not self.only_edits


@dataclass(frozen=True)
class Proposal:
    title: str
    source: str
    code: str | None
    change: WorkspaceEdit
    gaps: Sequence[str] = ()
    """Why it is known to be incomplete."""
    notes: Sequence[str] = ()
    skipped: Sequence[str] = ()
    """The files whose edits were left out, since they are not the project's own."""
    doubts: Sequence[str] = ()
    """Why it may be wrong, which only someone who reads the code can tell."""


async def ask_for_edit(
    call: Call, path: str, method: str, params: Mapping[str, Any]
) -> tuple[WorkspaceEdit, list[str], list[str]]:
    """What the servers would change, why that is incomplete, and what is in doubt."""

    async def ask(also_open: Sequence[str]) -> tuple[WorkspaceEdit, list[str], list[str]]:
        try:
            reply = await servers_of(call).request(call, path, method, params, None, also_open)
        except Failure as failure:
            if failure.reason != "incomplete" or "partial" not in failure.data:
                raise
            gaps, doubts = failure.message.splitlines(), failure.data.get("doubts", [])
            return from_lsp(call, failure.data["partial"]), gaps, doubts
        return from_lsp(call, reply), [], []

    change, gaps, doubts = await ask(())
    # A server that reads a file by itself may count its BOM as a column. In an open one it cannot.
    marked = []
    for each, edits in change.edits.items():
        with suppress(Failure):
            if any(edit.start[0] == 0 for edit in edits):
                marked += [each] * (await call.read(await call.place.admit(each))).has_bom
    return await ask(marked) if marked else (change, gaps, doubts)


def refusal(kind: str, cause: str, way_out: str, **data: Any) -> Failure:
    return Failure("gate", f"{cause}. Nothing was written. {way_out}", refusal=kind, **data)


def from_lsp(call: Call, raw: Any) -> WorkspaceEdit:
    """A server's `WorkspaceEdit`."""
    change = WorkspaceEdit()

    def locate(uri: str) -> str:
        path = call.place.rules.from_uri(uri)
        if path is None:
            raise refusal("outside", f"The server would edit {uri}", "Make the change by hand.")
        return path

    def origin(uri: str) -> str:
        """A step that follows a move names the file by its new path."""
        back = [Move(new, old) for old, new in change.moves]
        return after_moves(locate(uri), back, call.place.rules.separator)

    try:
        steps = (raw or {}).get("documentChanges") or [
            {"textDocument": {"uri": uri}, "edits": edits}
            for uri, edits in ((raw or {}).get("changes") or {}).items()
        ]
        for step in steps:
            if "kind" not in step:
                edits = change.edits.setdefault(origin(step["textDocument"]["uri"]), [])
                edits += map(Edit.from_lsp, step["edits"])
            elif step["kind"] == "rename":
                change.moves.append(Move(locate(step["oldUri"]), locate(step["newUri"])))
            else:
                paths = {"create": change.created, "delete": change.deleted}[step["kind"]]
                paths.add(origin(step["uri"]))
    except (AttributeError, KeyError, TypeError) as error:
        message = "The language server proposed a malformed edit. Report it to its makers."
        raise Failure("server-error", message) from error
    return change
