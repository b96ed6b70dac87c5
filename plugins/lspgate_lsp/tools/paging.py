"""Text that is short enough for a model, and says how to get the rest."""

from bisect import bisect_right
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from itertools import accumulate
from typing import TypeVar

from lspgate.api import Failure, Result

T = TypeVar("T")


def page(items: Sequence[T], offset: int, size: int, render: Callable[[T], str]) -> list[str]:
    lines = [render(item) for item in items[offset : offset + size]]
    if offset and not lines:
        return [f"Nothing at offset {offset}: there are only {len(items):,}."]
    if (left := len(items) - offset - size) > 0:
        lines.append(f"… {left:,} more; ask again with offset={offset + size}.")
    return lines


def page_by_size(lines: Sequence[str], offset: int, characters: int) -> list[str]:
    """As many lines as fit, and at least one."""
    sizes = accumulate(len(line) + 1 for line in lines[offset:])
    return page(lines, offset, max(bisect_right(list(sizes), characters), 1), str)


def noted(notes: Iterable[str]) -> list[str]:
    return [f"note: {note}" for note in dict.fromkeys(notes)]


def excerpt(line: str | None, limit: int = 160) -> str:
    line = (line or "").strip()
    return line if len(line) <= limit else f"{line[:limit]}…"


def finish(lines: Sequence[str], notes: Iterable[str], gap: str | None = None) -> Result:
    """A search's result: `ok`, or `unknown` with what was found when there is a gap."""
    if gap is None:
        return Result(text="\n".join([*lines, *noted(notes)]))
    headline = Failure("incomplete", gap).to_result()
    return replace(headline, text="\n".join([headline.text, *lines, *noted(notes)]))
