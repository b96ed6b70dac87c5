"""The nine Declare templates, each a small automaton that reads a case from left to right."""

from collections.abc import Callable
from dataclasses import dataclass

BROKEN = "broken"
"""The state that nothing later in the case can leave."""


@dataclass(frozen=True)
class Template:
    sentence: str
    step: Callable[[str, bool, bool], str]
    """From a state, and whether the next event is an `a` and a `b`. It begins at "start"."""
    holds_in: tuple[str, ...]

    @property
    def is_binary(self) -> bool:
        return "{b}" in self.sentence


def _init(state: str, a: bool, _: bool) -> str:
    return "met" if a or state == "met" else BROKEN


def _end(_state: str, a: bool, _: bool) -> str:
    return "met" if a else "start"


def _exactly_one(state: str, a: bool, _: bool) -> str:
    return state if not a else "met" if state == "start" else BROKEN


def _absence(state: str, a: bool, _: bool) -> str:
    return BROKEN if a else state


def _response(state: str, a: bool, b: bool) -> str:
    return "pending" if a else "start" if b else state


def _chain_response(state: str, a: bool, b: bool) -> str:
    return BROKEN if state == "pending" and not b else "pending" if a else "start"


def _precedence(state: str, a: bool, b: bool) -> str:
    return BROKEN if b and state == "start" else "met" if a else state


def _responded_existence(state: str, a: bool, b: bool) -> str:
    return "met" if b or state == "met" else "pending" if a else state


def _not_co_existence(state: str, a: bool, b: bool) -> str:
    has_a, has_b = a or state == "a", b or state == "b"
    return BROKEN if has_a and has_b else "a" if has_a else "b" if has_b else state


TEMPLATES = {
    "Init": Template("a case begins with {a}", _init, ("met",)),
    "End": Template("a case ends with {a}", _end, ("met",)),
    "ExactlyOne": Template("{a} happens exactly once", _exactly_one, ("met",)),
    "Absence": Template("{a} never happens", _absence, ("start",)),
    "Response": Template("{a} is followed, sooner or later, by {b}", _response, ("start",)),
    "ChainResponse": Template("{a} is followed at once by {b}", _chain_response, ("start",)),
    "Precedence": Template("{b} happens only after {a}", _precedence, ("start", "met")),
    "RespondedExistence": Template(
        "a case with {a} also has {b}", _responded_existence, ("start", "met")
    ),
    "NotCoExistence": Template(
        "{a} never shares a case with {b}", _not_co_existence, ("start", "a", "b")
    ),
}
