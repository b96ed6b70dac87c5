"""A small project on which a server's verdicts can be tried, and the steps of that."""

import random
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Annotated, Self

from pydantic import AfterValidator, model_validator

from lspgate.api import Table

SYNTAX_FAULT = ') ] } = "\n'
"""A line that no grammar accepts."""
EDITS = 20


def _inside(name: str) -> str:
    if {"", ".."} & set(name.replace("\\", "/").split("/")) or ":" in name:
        raise ValueError(f"`{name}` is no relative path inside the sample")
    return name


Name = Annotated[str, AfterValidator(_inside)]
Lines = Annotated[str, AfterValidator(lambda text: text and text.removesuffix("\n") + "\n")]


@dataclass(frozen=True)
class Step:
    name: str
    files: Mapping[str, str]
    """What to write before asking."""
    lines: range | None
    """Where the last error or warning must be. None where there must be none."""

    def complaint(self, found: list[int]) -> str | None:
        """What is wrong with a verdict whose errors and warnings are on these lines."""
        if self.lines is None:
            return f"it reports line {max(found)}, where nothing is wrong" if found else None
        if not found:
            return "it calls the file clean, which has a fault"
        if max(found) not in self.lines:
            return f"it reports line {max(found)}, and the fault is on line {self.lines[0]}"
        return None


class Sample(Table):
    file: Name
    good: Lines = ""
    fault: Lines = SYNTAX_FAULT
    """Added at the end of `good`."""
    others: dict[Name, str] = {}
    breaking: dict[Name, str] = {}
    """Other texts for some of `others`, which put a fault into the good text."""

    @model_validator(mode="after")
    def _can_be_undone(self) -> Self:
        if not self.fault or not self.breaking.keys() <= self.others.keys():
            raise ValueError("`fault` cannot be empty, and `breaking` names only `others`")
        return self

    @property
    def bad(self) -> str:
        return self.good + self.fault

    def steps(self, edits: int = EDITS) -> Iterator[Step]:
        """With no edits, only that the fault is found, and gone once it is mended."""
        # Broken at first, because a server that is still loading tends to call everything clean.
        start = self._broken("a cold start", 0)
        yield Step(start.name, {**self.others, **start.files}, start.lines)
        chance, good = random.Random(1), {self.file: self.good}
        for edit in range(1, edits + 1):
            is_broken = edit % 2 == 0 or chance.random() < 0.3
            name = f"edit {edit}"
            yield self._broken(name, edit) if is_broken else Step(name, good, None)
        yield Step("mending the file", good, None)
        mended = {name: self.others[name] for name in self.breaking}
        anywhere = range(1, self.good.count("\n") + 2)
        for _ in range(3 if edits and mended else 0):
            yield Step(f"a change to {', '.join(mended)}", self.breaking, anywhere)
            yield Step(f"mending {', '.join(mended)}", mended, None)

    def _broken(self, name: str, edit: int) -> Step:
        """The fault moves down with each edit, so no earlier verdict can pass for this one."""
        size = self.fault.count("\n") + 1  # A parser may notice only at the end of the file.
        above = self.good + "\n" * edit * size
        first = above.count("\n") + 1
        return Step(name, {self.file: above + self.fault}, range(first, first + size))
