"""Comparing and merging lines, in about linear time. It does no I/O."""

from bisect import bisect_left
from collections import Counter
from collections.abc import Callable, Hashable, Iterator, Sequence
from difflib import SequenceMatcher
from itertools import takewhile
from operator import eq
from typing import TypeVar

T = TypeVar("T", bound=Hashable)
Block = tuple[int, int, int, int]
"""Old lines `[a:b]` that became the new lines `[c:d]`."""

_MAX_SEARCHED = 40_000
"""The product of two stretches' lengths up to which difflib compares them."""


def kept_lines(
    old: Sequence[T], new: Sequence[T], key: Callable[[T], T] | None = None
) -> list[tuple[int, int]]:
    """The indexes of the lines that both have, in order. Lines with one `key` count as equal.

    Lines that occur once on each side divide the texts, as in patience diff.
    """
    if key:  # Only for the stretch that differs, which is mostly short.
        start = _equal_run(old, new)
        end = _equal_run(old[start:][::-1], new[start:][::-1])
        old, new = (
            [*s[:start], *map(key, s[start : len(s) - end]), *s[len(s) - end :]] for s in (old, new)
        )
    pairs: list[tuple[int, int]] = []
    pending = [(0, len(old), 0, len(new))]
    while pending:
        a, b, c, d = pending.pop()
        while a < b and c < d and old[a] == new[c]:
            pairs.append((a, c))
            a, c = a + 1, c + 1
        while a < b and c < d and old[b - 1] == new[d - 1]:
            b, d = b - 1, d - 1
            pairs.append((b, d))
        if a == b or c == d:
            continue
        if anchors := _anchors(old[a:b], new[c:d]):
            start_a, start_c = a, c
            for i, j in anchors:
                pairs.append((start_a + i, start_c + j))
                pending.append((a, start_a + i, c, start_c + j))
                a, c = start_a + i + 1, start_c + j + 1
            pending.append((a, b, c, d))
        elif (b - a) * (d - c) <= _MAX_SEARCHED:
            blocks = SequenceMatcher(None, old[a:b], new[c:d], False).get_matching_blocks()
            pairs += [(a + i + n, c + j + n) for i, j, size in blocks for n in range(size)]
    return sorted(pairs)


def changed_blocks(kept: Sequence[tuple[int, int]], old: int, new: int) -> Iterator[Block]:
    """What lies between the kept lines of texts with these lengths."""
    a = c = 0
    for b, d in (*kept, (old, new)):
        if a < b or c < d:
            yield a, b, c, d
        a, c = b + 1, d + 1


def merge(base: Sequence[T], ours: Sequence[T], theirs: Sequence[T]) -> list[T]:
    """Both sides' changes. Where they conflict, theirs."""
    in_ours, in_theirs = dict(kept_lines(base, ours)), dict(kept_lines(base, theirs))
    stable = [(i, in_ours[i], in_theirs[i]) for i in sorted(in_ours.keys() & in_theirs.keys())]
    merged: list[T] = []
    i = j = k = 0
    for end_i, end_j, end_k in (*stable, (len(base), len(ours), len(theirs))):
        merged += ours[j:end_j] if theirs[k:end_k] == base[i:end_i] else theirs[k:end_k]
        merged += base[end_i : end_i + 1]
        i, j, k = end_i + 1, end_j + 1, end_k + 1
    return merged


def distance(old: Sequence[T], new: Sequence[T]) -> int:
    """How many lines only one side has."""
    counts = Counter(old)
    counts.subtract(new)
    return sum(map(abs, counts.values()))


def _equal_run(old: Sequence[T], new: Sequence[T]) -> int:
    return len([*takewhile(bool, map(eq, old, new))])


def _anchors(old: Sequence[T], new: Sequence[T]) -> list[tuple[int, int]]:
    """The longest run of lines that occur once on each side, and in the same order."""
    in_old, in_new = Counter(old), Counter(new)
    where = {line: j for j, line in enumerate(new) if in_new[line] == 1 == in_old[line]}
    ends: list[int] = []
    last: list[int] = []
    previous: dict[int, int | None] = {}
    for i, line in enumerate(old):
        if line in where:
            length = bisect_left(ends, where[line])
            previous[i] = last[length - 1] if length else None
            ends[length : length + 1], last[length : length + 1] = [where[line]], [i]
    run, at = [], last[-1] if last else None
    while at is not None:
        run.append((at, where[old[at]]))
        at = previous[at]
    return run[::-1]
