"""Accounts and their tokens. Only a token's hash is stored, and it is read on every call."""

import hashlib
import secrets
from collections.abc import Sequence
from typing import Any

from lspgate.api import Account, Failure, Folders, Store
from lspgate.api.callers import Role

OWNER = Account("owner", "admin")


def _hash(token: str) -> str:
    return hashlib.sha256(token.encode(errors="replace")).hexdigest()


def _account(name: str, record: dict[str, Any]) -> Account:
    return Account(name, record["role"], tuple(record["roots"]), tuple(record["places"]))


class Accounts:
    def __init__(self, folders: Folders) -> None:
        self._store = Store(folders.state / "accounts.json")

    def authenticate(self, token: str | None) -> Account:
        if token is None:
            return OWNER
        wanted = _hash(token)
        for name, record in self._store.read().items():
            if secrets.compare_digest(record["token_sha256"], wanted):
                return _account(name, record)
        raise Failure(
            "not-authorized",
            "This token is unknown or revoked. Ask an admin for one (`lspgate account add`).",
        )

    def all(self) -> list[Account]:
        return [_account(name, record) for name, record in sorted(self._store.read().items())]

    def add(self, name: str, role: Role, roots: Sequence[str], places: Sequence[str]) -> str:
        """Create an account and return its token, which is never shown again."""
        token = "lspg_" + secrets.token_urlsafe(32)
        with self._store.edit() as records:
            if name in records or name == OWNER.name:
                raise Failure(
                    "bad-request", f"The account {name} exists. Revoke it or choose another name."
                )
            records[name] = {
                "role": role,
                "roots": list(roots),
                "places": list(dict.fromkeys(["host", *places])),
                "token_sha256": _hash(token),
            }
        return token

    def revoke(self, name: str) -> None:
        with self._store.edit() as records:
            if records.pop(name, None) is None:
                raise Failure(
                    "bad-request", f"There is no account {name}. See `lspgate account list`."
                )
