"""Waiting on standard input and a socket together."""

import select


def readable(descriptors: list[int], seconds: float | None = None) -> list[int]:
    """Those that have data or have ended. Empty once the time is up."""
    return select.select(descriptors, [], [], seconds)[0]
