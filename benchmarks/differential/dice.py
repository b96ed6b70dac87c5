"""Chance that survives shrinking."""

import hashlib
from collections.abc import Iterable, Mapping
from random import Random
from typing import TypeVar

T = TypeVar("T")


class Dice:
    """An answer depends on the seed and the question, never on what was asked before.

    So a step does the same after earlier steps were dropped, as long as what it chose is there.
    """

    def __init__(self, seed: str) -> None:
        self._seed = seed

    def at(self, part: object) -> "Dice":
        return Dice(f"{self._seed}/{part}")

    def chance(self, question: str, odds: float) -> bool:
        return Random(f"{self._seed}/{question}").random() < odds

    def weighted(self, question: str, weights: Mapping[str, int]) -> str:
        return Random(f"{self._seed}/{question}").choices([*weights], [*weights.values()])[0]

    def pick(self, question: str, options: Iterable[T]) -> T:
        """Raises `Impossible` when there is nothing to pick."""
        if not (among := list(options)):
            raise Impossible(question)
        asked = f"{self._seed}/{question}"
        return min(among, key=lambda option: hashlib.sha256(f"{asked}/{option}".encode()).digest())


class Impossible(Exception):
    """The project has nothing that this step could work on."""
