"""A settings file that belongs to someone else, and is written back in its own manner."""

import codecs
import json
import os
import re
import stat
import tomllib
from collections.abc import MutableMapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from lspgate.api import Failure, write_atomically

Table = MutableMapping[str, Any]

_MAX_BYTES = 64 * 2**20


class Document:
    """JSON or TOML, by its name. A missing or blank file is an empty table."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.existed = path.exists()
        self._is_toml = path.suffix == ".toml"
        try:
            if self.existed and not (path.is_file() and path.stat().st_size <= _MAX_BYTES):
                raise ValueError("it is not a regular file of at most 64 MiB")
            self._data = path.read_bytes() if self.existed else b""
            self._text = self._data.decode("utf-8-sig")
            self.root = self._parse()
        except (OSError, ValueError, RecursionError) as error:
            raise self.refusal(str(error)) from error

    def refusal(self, cause: str) -> Failure:
        return Failure(
            "unreadable",
            f"{self.path} cannot be parsed: {cause}. Nothing was changed. Fix it and try again.",
        )

    def table(self, key: str) -> Table:
        """The table under a top-level key, which is added if it is missing."""
        if key not in self.root:
            self.root[key] = {}
        found = self.root[key]
        if not isinstance(found, MutableMapping):
            raise self.refusal(f"`{key}` is not a table of names")
        return found

    def add(self, key: str, name: str, entry: dict[str, Any]) -> None:
        """Put an entry into the table under a top-level key."""
        table = self.table(key)
        if self._is_toml and table and not re.search(rf"^\s*\[\W*{key}", self._text, re.MULTILINE):
            # Among dotted keys, a new `[header]` would swallow the lines after it.
            import tomlkit

            table[name] = tomlkit.inline_table()
            table[name].update(entry)
        else:
            table[name] = entry

    def check(self) -> None:
        """Fail now, before any file is changed, if this one could not be saved."""
        with suppress(tomllib.TOMLDecodeError):
            if not self._is_toml or tomllib.loads(self._render()) == self.root:
                return self._check_writable()
        raise self.refusal("its layout could not be kept")

    def _check_writable(self) -> None:
        real = self.path.resolve()
        folder = next(parent for parent in real.parents if parent.exists())
        if self.existed and not real.stat().st_mode & 0o222:
            raise Failure("unwritable", f"{self.path} is read-only. Nothing was changed.")
        if not (folder.is_dir() and os.access(folder, os.W_OK)):
            raise Failure("unwritable", f"{folder} is no writable folder. Nothing was changed.")

    def save(self) -> bool:
        """Write it through any link. False if nothing was left in it, and it was deleted."""
        text = self._render()
        try:
            if text.strip() in ("", "{}") and not self.path.is_symlink():
                self.path.unlink(missing_ok=True)
                return False
            bom = codecs.BOM_UTF8 if self._data.startswith(codecs.BOM_UTF8) else b""
            mode = stat.S_IMODE(self.path.stat().st_mode) if self.existed else 0o600
            write_atomically(
                self.path.resolve(), bom + text.encode(errors="backslashreplace"), mode
            )
        except OSError as error:
            message = f"{self.path} cannot be written: {error.strerror}. Fix that and try again."
            raise Failure("unwritable", message) from error
        return True

    def _parse(self) -> Table:
        if self._is_toml:
            import tomlkit

            try:
                return tomlkit.parse(self._text)
            except tomlkit.exceptions.TOMLKitError as error:
                raise ValueError(error) from error
        root = json.loads(self._text.rstrip() or "{}", object_pairs_hook=_unique)
        if not isinstance(root, dict):
            raise ValueError("it is not a JSON object")
        return root

    def _render(self) -> str:
        if self._is_toml:
            import tomlkit

            text = tomlkit.dumps(self.root)
        else:
            indent = re.search(r"\n([ \t]+)\S", self._text)
            text = json.dumps(self.root, indent=indent[1] if indent else 2, ensure_ascii=False)
        end = self._text[len(self._text.rstrip()) :] if self._text.strip() else "\n"
        text = text.rstrip() + end
        return re.sub(r"\r?\n", "\r\n", text) if "\r\n" in self._text else text


def _unique(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    table: dict[str, Any] = {}
    for key, value in pairs:
        if key in table:
            raise ValueError(f"the key `{key}` appears twice, and one would be lost")
        table[key] = value
    return table
