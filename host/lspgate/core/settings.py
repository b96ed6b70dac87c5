"""Reading and checking the two configuration files, and the trust that the second one needs."""

import hashlib
import json
import tomllib
from collections.abc import Iterable
from functools import lru_cache
from typing import Any

from pydantic import TypeAdapter, ValidationError

from lspgate.api import (
    WORKSPACE_FILE,
    Call,
    Config,
    Failure,
    Folders,
    Section,
    Store,
    explain,
)
from lspgate.api.journal import PerJournal

ALLOWED_ROOTS = Section("allowed_roots", list[str], user_only=True)
_MAX_BYTES = 2**20


class Settings:
    def __init__(self, folders: Folders, sections: Iterable[Section[Any]]) -> None:
        self._user_file = str(folders.config / "config.toml")
        self._sections = {section.key: section for section in sections}
        self._pins = Store(folders.state / "trust.json")
        self._remote: PerJournal[tuple[int, bytes]] = PerJournal()
        self._build = lru_cache(maxsize=64)(self._build_uncached)

    def for_user(self) -> Config:
        return self._build(self._user_bytes(), "", b"", None)

    async def for_workspace(self, call: Call) -> Config:
        """For a call that has only the user's settings so far."""
        path, data = await self._workspace_file(call)
        pin = self._pins.read().get(_pin(call, path))
        return self._build(self._user_bytes(), path, data, pin) if data or pin else call.config

    async def trust(self, call: Call) -> tuple[str, dict[str, Any]]:
        """Pin the workspace's file as it is now, be it absent. Returns its path and its content."""
        path, data = await self._workspace_file(call)
        raw = _parse(path, data)
        self._validate(path, raw)
        with self._pins.edit() as pins:
            pins[_pin(call, path)] = _digest(raw)
        return path, raw

    def distrust(self, call: Call) -> None:
        with self._pins.edit() as pins:
            pins.pop(_pin(call, call.locate(WORKSPACE_FILE)), None)

    def _user_bytes(self) -> bytes:
        try:
            with open(self._user_file, "rb", buffering=0) as file:
                return file.read()
        except FileNotFoundError:
            return b""
        except OSError as error:
            raise _broken(self._user_file, str(error.strerror)) from error

    async def _workspace_file(self, call: Call) -> tuple[str, bytes]:
        path = call.locate(WORKSPACE_FILE)
        if call.place.on_host:
            exists = (await call.place.kinds([path]))[0] is not None
            return path, await self._read(call, path) if exists else b""
        # Elsewhere a read costs a round trip, and the journal is needed anyway.
        journal = await call.journal()
        if path not in journal.files:
            return path, b""
        cursor, data = self._remote.get(journal) or (0, None)
        now, changes = journal.cursor, journal.since(cursor)
        if data is None or changes is None or path in changes:
            data = await self._read(call, path)
        self._remote.put(journal, (now, data))
        return path, data

    async def _read(self, call: Call, path: str) -> bytes:
        return await call.place.read(await call.place.admit(path), _MAX_BYTES)

    def _build_uncached(self, user: bytes, path: str, data: bytes, pin: str | None) -> Config:
        user_path = self._user_file
        files = [self._validate(user_path, _parse(user_path, user))]
        notes, raw = [], _parse(path, data)
        trusted = pin == _digest(raw)
        if data:
            self._validate(path, raw)
            kept = {}
            for key, value in raw.items():
                section = self._sections[key]
                if section.user_only:
                    notes.append(f"`{key}` in {WORKSPACE_FILE} was skipped: set it in {user_path}.")
                    continue
                restrict = section.without_programs
                kept[key] = value if trusted or restrict is None else restrict(value)
                if kept[key] != value:
                    notes.append(
                        f"What can run a program under `{key}` in {WORKSPACE_FILE} was skipped. "
                        "Read the file, then run `lspgate trust`."
                    )
            files.append(self._validate(path, kept))
        return Config(files, notes, trusted)

    def _validate(self, path: str, raw: dict[str, Any]) -> dict[str, Any]:
        values = {}
        for key, value in raw.items():
            if key not in self._sections:
                known = ", ".join(sorted(self._sections))
                raise _broken(path, f"unknown key `{key}` (known: {known})")
            try:
                values[key] = TypeAdapter(self._sections[key].shape).validate_python(value)
            except ValidationError as error:
                raise _broken(path, explain(error, "key", [key])) from error
        return values


def _parse(path: str, data: bytes) -> dict[str, Any]:
    try:
        return tomllib.loads(data.decode("utf-8-sig"))
    except UnicodeDecodeError as error:
        raise _broken(path, "it is not saved as UTF-8") from error
    except tomllib.TOMLDecodeError as error:
        raise _broken(path, str(error)) from error


def _broken(path: str, cause: str) -> Failure:
    return Failure("bad-config", f"{path}: {cause}. Fix the file and ask again.")


def _digest(raw: dict[str, Any]) -> str:
    """Of the meaning, so that comments and line ends can change without a new `trust`."""
    return hashlib.sha256(json.dumps(raw, sort_keys=True, default=str).encode()).hexdigest()


def _pin(call: Call, path: str) -> str:
    # The plain sandbox shows each host workspace at one path, so the host's path names the file.
    if call.place.name in ("host", "sandbox"):
        return f"host:{call.workspace}/{WORKSPACE_FILE}"
    return f"{call.place.name}:{path}"
