"""All that decides how a server process behaves. Equal launches may share one."""

import json
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from lspgate_servers.catalog.records import ServerRecord

_PLACEHOLDER = re.compile(
    r"\{(root|cache|shared|python|venv|virtualenv|conda|package|adapter|build)\}"
)


@dataclass(frozen=True, eq=False)
class Launch:
    record: ServerRecord
    executable: str
    root: str
    tree: str
    """The folder whose changes the server is told of: the root's boundary."""
    values: Mapping[str, str] = field(default_factory=dict)
    """What the record's placeholders stand for."""
    path: Sequence[str] = ()
    """Folders to put ahead of PATH."""
    activation: Mapping[str, str] = field(default_factory=dict)
    """The variables that its install needs."""

    @cached_property
    def key(self) -> str:
        record = self.record.model_dump(mode="json")
        return json.dumps([record, self.executable, self.root, self.tree, self.values, self.path])

    @property
    def argv(self) -> list[str]:
        launcher = ["{python}", "-I", *self.record.launcher] if self.record.launcher else []
        return [*self.fill(launcher), self.executable, *self.fill(self.record.command[1:])]

    @property
    def env(self) -> dict[str, str]:
        return {**self.activation, **self.fill(self.record.env)}

    def fill(self, value: Any) -> Any:
        """A value of the record with its placeholders replaced."""
        if isinstance(value, str):
            return _PLACEHOLDER.sub(lambda name: self.values[name[1]], value)
        if isinstance(value, dict):
            return {key: self.fill(item) for key, item in value.items() if self._can_fill(item)}
        if isinstance(value, list):
            return [self.fill(item) for item in value if self._can_fill(item)]
        return value

    def _can_fill(self, value: Any) -> bool:
        return not isinstance(value, str) or self.values.keys() >= set(_PLACEHOLDER.findall(value))
