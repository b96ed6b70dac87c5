"""Staged plans, and where they are kept."""

import hashlib
import os
import secrets
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any, Self

from lspgate.api import Call, Failure, Store, counted
from lspgate_repairs.edits import Edit

PLAN_ID = r"^plan-[0-9a-f]{12}$"

_FORMAT = 1
_KEPT_PLANS = 100


@dataclass(frozen=True)
class FileEdits:
    """`file` is as shown. `before` and `after` are the SHA-256 of its bytes."""

    file: str
    before: str
    after: str
    edits: Sequence[Edit]


@dataclass(frozen=True)
class Transaction:
    """One way to do what was asked. It is applied to all of its files or to none."""

    title: str
    source: str
    """The server or the pack that proposed it."""
    code: str | None
    files: Sequence[FileEdits]
    diff: str

    def to_json(self) -> dict[str, Any]:
        files = [
            {**vars(each), "edits": [edit.to_lsp() for edit in each.edits]} for each in self.files
        ]
        return {**vars(self), "files": files}

    @classmethod
    def from_json(cls, raw: Any) -> Self:
        files = [
            FileEdits(**{**each, "edits": [Edit.from_lsp(edit) for edit in each["edits"]]})
            for each in raw["files"]
        ]
        return cls(**{**raw, "files": files})

    def size(self) -> str:
        edits = sum(len(each.edits) for each in self.files)
        return f"{counted(edits, 'edit')} in {counted(len(self.files), 'file')}"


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
    plan = Store(path, _FORMAT).read()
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
