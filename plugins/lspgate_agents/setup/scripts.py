"""Hooks that are no entries in JSON: a script of lspgate's own, or its line in a YAML file."""

from pathlib import Path

from lspgate.api import Failure
from lspgate.api.syntax import parse
from lspgate_agents.adapters.layout import MARK
from lspgate_agents.setup.files import File


class Script(File):
    def __init__(self, path: Path, text: str | None = None) -> None:
        super().__init__(path, text)
        self._is_yaml = path.suffix == ".yml"
        self.mode = self.mode if path.suffix else 0o700
        parts = self.text.splitlines(keepends=True) if self._is_yaml else [self.text]
        self.ours = "".join(part for part in parts if MARK in part)
        self._theirs = "".join(part for part in parts if MARK not in part)

    def set(self, wanted: str, command: str | None) -> None:
        """With no command, take lspgate's part out."""
        newline = "\r\n" if "\r\n" in self._theirs else "\n"
        wanted = wanted.replace("\n", newline) if command else ""
        if wanted and self._theirs.strip():
            if not self._is_yaml or wanted.partition(":")[0] in self._keys(self._theirs):
                raise Failure(
                    "conflict",
                    f"{self.path} holds a command of your own where lspgate's would go. "
                    f"Remove it, or have it also run: {command}",
                )
            self._theirs += "" if self._theirs.endswith(("\n", "\r")) else newline
            if self._keys(self._theirs + wanted)[-1:] != [wanted.partition(":")[0]]:
                raise self.refusal("no line can be added at its end")
        if wanted != self.ours:
            self.changes.append(f"+ hook: {command}" if command else "- hook")
        self.ours = wanted

    def render(self) -> str | None:
        return (self._theirs if self._theirs.strip() else "") + self.ours or None

    def _keys(self, text: str) -> list[str]:
        """Those at the top level of a YAML text."""
        root = parse(text, "yaml")
        if error := root.find(kind="ERROR"):
            raise self.refusal(f"it is not plain YAML from line {error.range().start.line + 1}")
        pairs = root.find_all(kind="block_mapping_pair")
        return [p.children()[0].text().strip("'\"") for p in pairs if not p.range().start.column]
