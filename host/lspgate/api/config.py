"""The settings that apply to a call: the user's file, then the workspace's."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Generic, TypeVar, cast

from pydantic import BaseModel, ConfigDict, PositiveFloat, PositiveInt

T = TypeVar("T")

WORKSPACE_FILE = "lspgate.toml"
WORKSPACE_FOLDER = ".lspgate"


class Table(BaseModel):
    """A table of a TOML file, in which an unknown key is an error."""

    model_config = ConfigDict(extra="forbid", frozen=True, defer_build=True)


M = TypeVar("M", bound=Table)


@dataclass(frozen=True, eq=False)
class Section(Generic[T]):
    """A top-level key of the configuration, and the type of its value."""

    key: str
    shape: type[T]
    user_only: bool = False
    without_programs: Callable[[Any], Any] | None = None
    """Given the key's raw TOML value, the part that applies before `lspgate trust`."""


class Limits(Table):
    first_answer_seconds: PositiveFloat = 45
    answer_seconds: PositiveFloat = 15
    idle_seconds: PositiveFloat = 600
    max_servers: PositiveInt = 8
    max_memory_bytes: PositiveInt | None = None
    max_documents: PositiveInt = 128
    max_file_bytes: PositiveInt = 8 * 2**20
    max_frame_bytes: PositiveInt = 64 * 2**20
    max_history_bytes: PositiveInt = 256 * 2**20
    max_replica_bytes: PositiveInt = 2**30


LIMITS = Section("limits", Limits)


@dataclass(frozen=True, eq=False)
class Config:
    """One reading of the files. The same object serves until either file changes."""

    files: Sequence[Mapping[str, Any]] = ()
    notes: Sequence[str] = ()
    """What was skipped in the workspace's file, for answers to pass on."""
    is_trusted: bool = False
    """Whether `lspgate trust` holds, so that a program that the workspace names may run."""
    _merged: dict[str, Any] = field(default_factory=dict)

    def layers(self, section: Section[T]) -> list[T]:
        """The section's value in each file that has it, weakest first."""
        return [values[section.key] for values in self.files if section.key in values]

    def table(self, section: Section[M]) -> M:
        """The section's defaults with each file's keys laid over them."""
        if section.key not in self._merged:
            given = {
                key: getattr(layer, key)
                for layer in self.layers(section)
                for key in layer.model_fields_set
            }
            self._merged[section.key] = section.shape().model_copy(update=given)
        return cast(M, self._merged[section.key])

    @cached_property
    def limits(self) -> Limits:
        return self.table(LIMITS)
