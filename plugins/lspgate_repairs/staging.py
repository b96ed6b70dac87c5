"""From a proposal to a transaction, and the edit gate that both planning and applying pass."""

import asyncio
from collections.abc import Awaitable, Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass

from lspgate.api import Call, Failure, SourceFile, servers_of
from lspgate.api.journal import PACKAGE_FOLDERS
from lspgate_repairs.diffs import git_diff
from lspgate_repairs.edits import BadEdit, Edit, apply_edits
from lspgate_repairs.plans import FileEdits, Move, Transaction, after_moves
from lspgate_repairs.proposals import Proposal, refusal

_NOT_SOURCE = PACKAGE_FOLDERS | {".git"}


@dataclass(frozen=True)
class Rewrite:
    """One file's bytes. None where it does not exist."""

    path: str
    before: bytes | None
    after: bytes | None


def is_source(call: Call, real: str) -> bool:
    inside = call.place.rules.relative(real, call.place.boundary(real) or call.place.root)
    return _NOT_SOURCE.isdisjoint(inside.split("/"))


async def admit(call: Call, path: str) -> str:
    """The true path of a file that a repair may write."""
    real = await call.place.admit(path)
    if not is_source(call, real):
        cause = f"{call.show(real)} is not the project's own source"
        raise refusal("outside", cause, "Change only names and code that the project owns.")
    return real


async def admit_move(call: Call, move: Move) -> Move:
    """The true paths of a move that can be made now."""
    rules, shown = call.place.rules, call.show(move.old)
    old, new = await admit(call, move.old), await admit(call, move.new)
    if old != rules.join(await call.place.real_path(rules.parent(move.old)), rules.name(move.old)):
        raise Failure("bad-request", f"{shown} is a symbolic link. Move what it leads to.")
    kind, taken = await call.place.kinds([old, new])
    if kind is None:
        raise Failure("unreadable", f"{shown} does not exist. Check the path.")
    if taken or rules.name(new) != rules.name(move.new):
        inside = f"{call.show(move.new)}/{rules.name(old)}"
        way = f"Give the whole new path, as in {inside}." if taken == "folder" else ""
        raise refusal("exists", f"{call.show(move.new)} exists", way or "Choose another name.")
    if rules.contains(old, new) or old == call.place.boundary(old):
        raise Failure("bad-request", f"{shown} cannot be moved into itself. Choose another path.")
    return Move(old, new)


async def carried(call: Call, moves: Sequence[Move]) -> dict[str, str]:
    """The new path of each file that these moves take along, but for packages and caches."""
    rules, found = call.place.rules, {}
    for old, new in moves:
        if await call.place.kinds([old]) == ["file"]:
            found[old] = new
        for path in (await call.journal(call.place.boundary(old))).files:
            if rules.contains(old, path):
                found[path] = after_moves(path, moves, rules.separator)
    return dict(sorted(found.items()))


def edited(call: Call, path: str, data: bytes, edits: Sequence[Edit]) -> bytes:
    try:
        return apply_edits(data, edits)
    except BadEdit as bad:
        cause = f"In {call.show(path)}, {bad}"
        raise refusal(bad.kind, cause, "Plan again, or make the change by hand.") from bad


async def stage(call: Call, proposal: Proposal) -> Transaction | None:
    """The proposal bound to the files as they are now; None if it would change nothing."""
    change = proposal.change
    by_file: dict[str, list[Edit]] = {}
    for path in (*change.edits, *change.created - {*change.edits}):
        by_file.setdefault(await admit(call, path), []).extend(change.edits.get(path, ()))
    created = {await admit(call, path) for path in change.created}
    deleted = {await admit(call, path) for path in change.deleted}
    files, texts = [], {}
    for path in sorted(by_file.keys() | deleted):
        if path in created and await call.place.kinds([path]) != [None]:
            raise refusal("exists", f"{call.show(path)} exists", "Choose another name.")
        edits = [] if path in deleted else by_file[path]
        before = None if path in created else (await call.read(path)).data
        after = None if path in deleted else edited(call, path, before or b"", edits)
        if before != after:
            files.append(FileEdits(call.show(path), digest(before), digest(after), edits))
            texts[call.show(path)] = before, after
    moves = [await admit_move(call, move) for move in change.moves]
    if not (files or moves):
        return None
    renamed = {call.show(old): call.show(new) for old, new in (await carried(call, moves)).items()}
    diff = await asyncio.to_thread(git_diff, texts, renamed)
    shown = [Move(call.show(old), call.show(new)) for old, new in moves]
    return Transaction(proposal.title, proposal.source, proposal.code, files, diff, shown)


async def stage_all(
    call: Call, path: str, propose: Callable[[], Awaitable[Sequence[Proposal]]]
) -> list[tuple[Proposal, Transaction | None]]:
    """Those of the proposals about `path` that are not refused, each with its transaction."""
    root = call.place.boundary(path)
    journal = await call.journal(root)
    cursor = journal.cursor
    staged, refused = [], []
    for proposal in await propose():
        try:
            staged.append((proposal, await stage(call, proposal)))
        except Failure as failure:
            if failure.reason not in ("gate", "not-authorized"):
                raise
            refused.append(failure)
    if refused and not any(made for _, made in staged):
        raise refused[0]
    # Edits made for one version of a file must not be bound to the hash of the next.
    touched = {call.locate(each.file) for _, made in staged if made for each in made.files}
    changes = journal.since(cursor) if await call.renewed().journal(root) is journal else None
    if changes is None or touched & changes.keys():
        raise refusal("stale", "A file changed while the change was worked out", "Ask again.")
    return staged


async def resolve(call: Call, transaction: Transaction) -> tuple[list[Rewrite], list[Move]]:
    """What a transaction writes and moves, if the files are still as it found them."""
    paths = [await admit(call, call.locate(each.file)) for each in transaction.files]
    kinds, rewrites = await call.place.kinds(paths) if paths else [], []
    for path, planned, kind in zip(paths, transaction.files, kinds, strict=True):
        before = (await call.read(path)).data if kind == "file" else None
        if digest(before) != planned.before or call.show(path) != planned.file:
            done = digest(before) == planned.after
            how = "already holds this repair" if done else "has changed since it was planned"
            raise refusal("stale", f"{planned.file} {how}", "Plan again if there is more to do.")
        after = edited(call, path, before or b"", planned.edits) if planned.after else None
        rewrites.append(Rewrite(path, before, after))
    moves = [Move(call.locate(old), call.locate(new)) for old, new in transaction.moves]
    return rewrites, [await admit_move(call, move) for move in moves]


async def outcome(
    call: Call, rewrites: Sequence[Rewrite], moves: Sequence[Move]
) -> dict[str, bytes | None]:
    """The new bytes at each path that changes, but for moved files that are ignored or huge."""
    written, moved = {each.path: each.after for each in rewrites}, await carried(call, moves)
    listed = {*await servers_of(call).files(call, call.place.root), *written} if moved else ()
    moved = {old: new for old, new in moved.items() if old in listed}
    files: dict[str, bytes | None] = written | dict.fromkeys(moved)
    for old, new in moved.items():
        with suppress(Failure):
            real, limit = await call.place.admit(old), call.config.limits.max_file_bytes
            files[new] = written[old] if old in written else await call.place.read(real, limit)
    return files


async def read(call: Call, path: str) -> SourceFile:
    return await call.read(await call.place.admit(path))


def digest(data: bytes | None) -> str | None:
    return None if data is None else SourceFile("", data).digest
