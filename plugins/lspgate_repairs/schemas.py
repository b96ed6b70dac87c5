"""The parameters of the repair actions."""

from typing import Self

from pydantic import Field, NonNegativeInt, PositiveInt, model_validator

from lspgate.api import Params, PlacePath
from lspgate_repairs.edits import Point
from lspgate_repairs.plans import PLAN_ID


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
