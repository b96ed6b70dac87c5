"""The parameters of the repair actions."""

import re
from typing import Annotated, Any, Literal, Self

from pydantic import Field, NonNegativeInt, PositiveInt, ValidationError, model_validator

from lspgate.api import Failure, Params, PlacePath, explain
from lspgate.api.actions import PlaceEntry
from lspgate_repairs.edits import Point
from lspgate_repairs.plans import PLAN_ID

DryRun = Annotated[bool, Field(description="Give the same answer, and write nothing.")]

_TAKES = {
    "rename": (("symbol", "new_name"), ("file_path", "line")),
    "move": (("file_path", "new_path"), ()),
    **dict.fromkeys(("replace", "before", "after"), (("symbol", "content"), ("file_path", "line"))),
    "delete": (("symbol",), ("file_path", "line")),
    "fix": (("file_path",), ("code", "line")),
}
"""What each kind of change needs, and what else it may be given."""


class Moving(Params):
    @model_validator(mode="before")
    @classmethod
    def _into_a_folder(cls, given: Any) -> Any:
        """`a.py` to `lib/` is not meant to become a file named `lib`."""
        fields = given if isinstance(given, dict) else {}
        old, new = fields.get("file_path"), fields.get("new_path")
        if isinstance(old, str) and isinstance(new, str) and new.endswith(("/", "\\")):
            name = re.split(r"[/\\]", old)[-1]
            return {**given, "new_path": new + name} if "." in name.strip(".") else given
        return given


class Change(Moving):
    """`LspEdit`. Every word here is sent to the model in every conversation."""

    kind: Literal["rename", "move", "replace", "before", "after", "delete", "fix"]
    file_path: PlaceEntry | None = Field(None, description="Optional with `symbol`.")
    symbol: str | None = Field(None, description="Like `total` or `Cart.total`.")
    line: int | None = Field(None, ge=1, description="Narrows `symbol` or a fix.")
    new_name: str | None = None
    new_path: PlaceEntry | None = Field(None, description="The whole new path.")
    content: str | None = Field(
        None, description="Whole, with its decorators and comment. It is indented for you."
    )
    code: str | None = Field(None, description="Fix only this diagnostic code.")
    dry_run: bool = False
    force: bool = Field(False, description="Even if incomplete, breaking or still used.")

    @classmethod
    def checked(cls, fields: dict[str, Any]) -> Self:
        try:
            return cls.model_validate(fields)
        except ValidationError as error:
            raise Failure("bad-request", f"{explain(error, 'parameter')}.") from error

    @model_validator(mode="after")
    def _suits_its_kind(self) -> Self:
        needed, optional = _TAKES[self.kind]
        given = [key for key, value in vars(self).items() if str(value or "").strip()]
        if self.content is not None and "content" in needed and "content" not in given:
            raise ValueError("the new text is empty; to remove a declaration, delete it")
        if missing := [key for key in needed if key not in given]:
            raise ValueError(f"{self.kind} needs `{'` and `'.join(missing)}`")
        for key in set(given) - {*needed, *optional, "kind", "dry_run", "force"}:
            raise ValueError(f"{self.kind} takes no `{key}`")
        if "\0" in (self.content or ""):
            raise ValueError("the new text is binary")
        return self


class Position(Params):
    line: NonNegativeInt
    character: NonNegativeInt

    @property
    def point(self) -> Point:
        return self.line, self.character


class Range(Params):
    start: Position
    end: Position


class Plan(Params):
    uri: PlacePath = Field(description="The file's path.")
    diagnosticCode: str | None = Field(
        None, description="To fix: the finding's code, such as F401."
    )
    symbol: str | None = Field(None, description="To rename: its name, such as `Cart.total`.")
    new_name: str | None = Field(None, description="To rename: the new name.")
    line: PositiveInt | None = Field(None, description="Only on this line, counted from 1.")
    range: Range | None = Field(None, description="Only findings in this LSP range (JSON).")

    @model_validator(mode="after")
    def _asks_for_one_thing(self) -> Self:
        renames = self.symbol and self.new_name and self.diagnosticCode is None and not self.range
        fixes = self.diagnosticCode and self.symbol is None and self.new_name is None
        if not (renames or fixes):
            raise ValueError("give `diagnosticCode` to fix, or `symbol` and `new_name` to rename")
        return self


class Rename(Params):
    uri: PlacePath = Field(description="A file that declares or uses the name.")
    symbol: str = Field(min_length=1, description="The name, such as `total` or `Cart.total`.")
    new_name: str = Field(description="The new name.")
    line: PositiveInt | None = Field(None, description="Its line, where it has several meanings.")


class Choice(Params):
    plan_id: str = Field(pattern=PLAN_ID, description="The id of a staged plan.")
    transaction_index: NonNegativeInt = Field(0, description="Which of its choices, from 0.")
