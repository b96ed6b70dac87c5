"""Following findings from one version of a file to another. It does no I/O."""

from collections.abc import Callable, Hashable, Sequence
from difflib import SequenceMatcher

from lspgate.api import Diagnostic

_MAX_COMPARED_LINES = 4000
Block = tuple[str, int, int, int, int]


def diff(old: Sequence[str], new: Sequence[str]) -> list[Block]:
    """difflib's opcodes. The common ends are cut off first, as its time grows with the square."""
    most = min(len(old), len(new))
    head = next((n for n in range(most) if old[n] != new[n]), most)
    tail = next((n for n in range(most - head) if old[-1 - n] != new[-1 - n]), most - head)
    old_end, new_end = len(old) - tail, len(new) - tail
    middle: Sequence[Block] = [("replace", 0, old_end - head, 0, new_end - head)]
    if min(old_end, new_end) - head <= _MAX_COMPARED_LINES:
        middle = SequenceMatcher(None, old[head:old_end], new[head:new_end]).get_opcodes()
    return [
        ("equal", 0, head, 0, head),
        *((kind, a + head, b + head, c + head, d + head) for kind, a, b, c, d in middle),
        ("equal", old_end, len(old), new_end, len(new)),
    ]


def match(
    old_lines: Sequence[str],
    old: Sequence[Diagnostic],
    new_lines: Sequence[str],
    new: Sequence[Diagnostic],
) -> tuple[list[Diagnostic], list[Diagnostic]]:
    """The findings that only `new` has, and those that only `old` has. Each pairs off once."""
    kept: dict[int, int] = {}
    edited: dict[int, int] = {}
    for kind, a, b, c, d in diff(old_lines, new_lines) if old and new else ():
        if b - a == d - c:
            lines = kept if kind == "equal" else edited
            lines.update(zip(range(a + 1, b + 1), range(c + 1, d + 1), strict=True))

    def line(found: Diagnostic) -> int:
        return found.line

    # From the surest sign to the weakest: a message can change while the fault stays.
    passes: list[tuple[Callable[[Diagnostic], Hashable], Callable[[Diagnostic], Hashable]]] = [
        (lambda d: (kept.get(d.line), d.message), lambda d: (d.line, d.message)),
        (lambda d: kept.get(d.line), line),
        (lambda d: (edited.get(d.line), d.message), lambda d: (d.line, d.message)),
        (lambda d: d.message, lambda d: d.message),
        (lambda d: edited.get(d.line) if d.code else None, line),
    ]
    for old_key, new_key in passes:
        waiting: dict[Hashable, list[Diagnostic]] = {}
        for found in old:
            waiting.setdefault((_kind(found), old_key(found)), []).append(found)
        unpaired = []
        for found in new:
            if partners := waiting.get((_kind(found), new_key(found))):
                partners.pop()
            else:
                unpaired.append(found)
        old, new = [found for rest in waiting.values() for found in rest], unpaired
    return list(new), list(old)


def _kind(found: Diagnostic) -> Hashable:
    return found.source, found.code, found.severity
