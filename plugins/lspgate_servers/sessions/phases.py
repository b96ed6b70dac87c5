"""A server's life, which only moves forward."""

from enum import StrEnum


class Phase(StrEnum):
    UNINITIALIZED = "uninitialized"
    INITIALIZING = "initializing"
    INITIALIZED = "initialized"
    SHUT_DOWN = "shut-down"
    EXITED = "exited"
    """Only once the whole process tree is confirmed gone."""


_MOVES = {
    Phase.UNINITIALIZED: {Phase.INITIALIZING, Phase.SHUT_DOWN},
    Phase.INITIALIZING: {Phase.INITIALIZED, Phase.SHUT_DOWN},
    Phase.INITIALIZED: {Phase.SHUT_DOWN},
    Phase.SHUT_DOWN: {Phase.EXITED},
    Phase.EXITED: set(),
}


def move(old: Phase, new: Phase) -> Phase:
    if new not in _MOVES[old]:
        raise ValueError(f"a server cannot go from {old} to {new}")
    return new
