"""Conflict markers, as git writes them. It does no I/O."""

import re
from collections import Counter

_CONFLICT = re.compile(
    rb"^<{7} .*\n(?P<ours>(?:.*\n)*?)(?:\|{7}.*\n(?:.*\n)*?)?"
    rb"={7}\r?\n(?P<theirs>(?:.*\n)*?)>{7} .*\n?",
    re.MULTILINE,
)


def has_conflict(data: bytes | None) -> bool:
    return data is not None and b"\n>>>>>>> " in data and bool(_CONFLICT.search(data))


def sides_taken(conflicted: bytes, resolved: bytes) -> bytes:
    """The text with each conflict that is gone replaced by the side that is nearer the outcome."""
    present = Counter(resolved.splitlines())
    present.subtract(_CONFLICT.sub(b"", conflicted).splitlines())

    def worth(side: bytes) -> int:
        return sum(1 if present[line] > 0 else -1 for line in side.splitlines())

    def choose(conflict: re.Match[bytes]) -> bytes:
        if conflict[0] in resolved:
            return conflict[0]
        return max(conflict["theirs"], conflict["ours"], key=worth)

    return _CONFLICT.sub(choose, conflicted)
