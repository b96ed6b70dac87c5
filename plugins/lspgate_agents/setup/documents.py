"""Settings in JSON or TOML."""

import re
import tomllib
from collections.abc import MutableMapping, Sequence
from pathlib import Path
from typing import Any, cast

from lspgate_agents.adapters.layout import Leniency
from lspgate_agents.setup.files import File

Table = MutableMapping[str, Any]


class Document(File):
    """The format goes by its name. A missing or blank file is an empty table."""

    def __init__(self, path: Path, allows: Sequence[Leniency], text: str | None = None) -> None:
        super().__init__(path, text)
        self._is_toml, self._allows = path.suffix == ".toml", allows
        try:
            self.root = self._parse()
        except (ValueError, RecursionError) as error:
            raise self.refusal(str(error)) from error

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
        if self._is_toml and table and not re.search(rf"^\s*\[\W*{key}", self.text, re.MULTILINE):
            # Among dotted keys, a new `[header]` would swallow the lines after it.
            import tomlkit

            table[name] = tomlkit.inline_table()
            table[name].update(entry)
        else:
            table[name] = entry

    def render(self) -> str | None:
        try:
            text = self._as_toml() if self._is_toml else self._json.holding(self.root)
        except (ValueError, RecursionError) as error:
            raise self.refusal("its layout could not be kept") from error
        return None if text.strip() in ("", "{}") else text

    def _parse(self) -> Table:
        if self._is_toml:
            import tomlkit

            try:
                return tomlkit.parse(self.text)
            except tomlkit.exceptions.TOMLKitError as error:
                raise ValueError(error) from error
        from lspgate_agents.setup.json_text import JsonText

        self._json = JsonText(self.text, self._allows)
        if not isinstance(root := self._json.value(), dict):
            raise ValueError("it is not a JSON object")
        return root

    def _as_toml(self) -> str:
        import tomlkit

        end = self.text[len(self.text.rstrip()) :] if self.text.strip() else "\n"
        text = tomlkit.dumps(self.root).rstrip() + end
        if tomllib.loads(text) != cast(tomlkit.TOMLDocument, self.root).unwrap():
            raise ValueError
        return re.sub(r"\r?\n", "\r\n", text) if "\r\n" in self.text else text
