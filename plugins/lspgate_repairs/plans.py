"""Staged plans, and where they are kept."""

import hashlib
import os
import secrets
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any, NamedTuple, Self

from lspgate.api import Call, Failure, Store, counted
from lspgate_repairs.edits import Edit

PLAN_ID = r"^plan-[0-9a-f]{12}$"

_FORMAT = 2
_OLDER = (1,)
"""Format 1 only edits files that exist."""
_KEPT_PLANS = 100


@dataclass(frozen=True)
class FileEdits:
    """`file` is as shown before any move. `before` and `after` are the SHA-256 of its bytes.

    A file that is created has no `before`, and one that is deleted no `after`.
    """

    file: str
    before: str | None
    after: str | None
    edits: Sequence[Edit]


class Move(NamedTuple):
    """Of a file, or of a folder with all that is in it."""

    old: str
    new: str


def after_moves(path: str, moves: Sequence[Move], separator: str = "/") -> str:
    for old, new in moves:
        if (path + separator).startswith(old + separator):
            return new + path[len(old) :]
    return path


@dataclass(frozen=True)
class Transaction:
    """One way to do what was asked. It is applied to all of its files or to none."""

    title: str
    source: str
    """The server or the pack that proposed it."""
    code: str | None
    files: Sequence[FileEdits]
    diff: str
    moves: Sequence[Move] = ()
    """As shown. They follow the edits."""

    def to_json(self) -> dict[str, Any]:
        files = [
            {**vars(each), "edits": [edit.to_lsp() for edit in each.edits]} for each in self.files
        ]
        return {**vars(self), "files": files, "moves": [move._asdict() for move in self.moves]}

    @classmethod
    def from_json(cls, raw: Any) -> Self:
        files = [
            FileEdits(**{**each, "edits": [Edit.from_lsp(edit) for edit in each["edits"]]})
            for each in raw["files"]
        ]
        moves = [Move(**move) for move in raw.get("moves", ())]
        return cls(**{**raw, "files": files, "moves": moves})

    def size(self) -> str:
        edits = sum(len(each.edits) for each in self.files)
        size = f"{counted(edits, 'edit')} in {counted(len(self.files), 'file')}"
        moves = [counted(len(self.moves), "move")] if self.moves else []
        return ", ".join([size, *moves] if self.files else moves)


def folder_of(call: Call) -> Path:
    """Holds the plans and the crash journal of the call's workspace and place."""
    return _folder(call.host.folders.state, *call.site)


@lru_cache(maxsize=64)
def _folder(state: Path, place: str, workspace: str) -> Path:
    name = hashlib.sha256(os.fsencode(f"{place}\0{workspace}")).hexdigest()[:32]
    return state / "repairs" / name


def save_plan(call: Call, transactions: Sequence[Transaction]) -> str:
    plan_id, folder = f"plan-{secrets.token_hex(6)}", folder_of(call)
    with Store(folder / f"{plan_id}.json", _FORMAT).edit() as plan:
        plan["transactions"] = [transaction.to_json() for transaction in transactions]
    for old in sorted(folder.glob("plan-*.json"), key=lambda f: f.stat().st_mtime)[:-_KEPT_PLANS]:
        old.unlink(missing_ok=True)
        old.with_suffix(".lock").unlink(missing_ok=True)
    return plan_id


def load_transaction(call: Call, plan_id: str, index: int) -> Transaction:
    path = folder_of(call) / f"{plan_id}.json"
    plan = Store(path, _FORMAT, _OLDER).read()
    if not plan:
        raise Failure(
            "bad-request", f"There is no {plan_id} in this workspace and place. Plan it again."
        )
    try:
        transactions = [Transaction.from_json(raw) for raw in plan["transactions"]]
    except (KeyError, TypeError) as error:
        raise Failure("bad-state", f"{path} is damaged. Plan the repair again.") from error
    if index >= len(transactions):
        raise Failure(
            "bad-request",
            f"{plan_id} has {counted(len(transactions), 'transaction')}, counted from 0.",
        )
    return transactions[index]
