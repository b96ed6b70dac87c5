"""Following findings from one version of a file to another. It does no I/O."""

import re
from collections.abc import Callable, Hashable, Sequence
from typing import NamedTuple

from lspgate.api import Diagnostic
from lspgate_changes.diff import Block, changed_blocks, kept_lines

WORD = re.compile(r"[^\W\d]\w*")
_TOKEN = re.compile(r"\w+|\S")
_STRING = re.compile(r'"[^"]*"')

Key = Callable[[Diagnostic], Hashable]


class Version(NamedTuple):
    lines: Sequence[str]
    findings: Sequence[Diagnostic]

    def line(self, found: Diagnostic) -> str:
        return unformatted("".join(self.lines[found.line - 1 : found.line]))


def unformatted(line: str) -> str:
    """The same for a line whatever a formatter does to its blanks and quotes."""
    return " ".join(_TOKEN.findall(line)).replace("'", '"')


def match(
    old: Version, new: Version, is_renamed: Callable[[str], bool] = lambda _: False
) -> dict[Diagnostic, Diagnostic]:
    """The old finding behind each new one that has one. Each pairs off once.

    `is_renamed` tells the words that the change brings to several lines, as a rename does.
    """
    if not (old.findings and new.findings):
        return {}
    same: dict[int, int] | None = None
    edited: dict[int, int] = {}
    old_blocks: dict[int, Block] = {}
    new_blocks: dict[int, Block] = {}
    if old.lines != new.lines:
        kept = kept_lines(old.lines, new.lines, unformatted)
        same = {i + 1: j + 1 for i, j in kept}
        for block in changed_blocks(kept, len(old.lines), len(new.lines)):
            a, b, c, d = block
            old_blocks |= dict.fromkeys(range(a + 1, b + 1), block)
            new_blocks |= dict.fromkeys(range(c + 1, d + 1), block)
            if b - a == d - c:
                edited.update(zip(range(a + 1, b + 1), range(c + 1, d + 1), strict=True))

    def now_at(found: Diagnostic) -> int | None:
        return found.line if same is None else same.get(found.line)

    def is_same_fault(earlier: Diagnostic, found: Diagnostic) -> bool:
        """A name typed on this line alone makes a new mistake, if it is complained of.

        So do as many such names as the line has kept.
        """
        names, before = _names(new.line(found)), _names(old.line(earlier))
        typed = {name for name in names - before if not is_renamed(name)}
        told = set(WORD.findall(found.message)) - set(WORD.findall(earlier.message))
        is_rewritten = bool(typed) and len(typed) >= len(names & before)
        return bool(found.code) and not (typed & told or is_rewritten)

    pairs: dict[Diagnostic, Diagnostic] = {}
    # From the surest sign to the weakest: a message can change while the fault stays.
    passes: list[tuple[Key, Key]] = [
        (lambda d: (now_at(d), d.message), lambda d: (d.line, d.message)),
        (lambda d: (now_at(d), d.character), lambda d: (d.line, d.character)),
        (now_at, lambda d: d.line),
    ]
    for old_key, new_key in passes:
        pairs |= pair_off(old.findings, new.findings, old_key, new_key, pairs)
    if same is None:
        return pairs
    loose = [found for found in old.findings if found.line in old_blocks]
    passes = [
        (lambda d: (old.line(d), d.message), lambda d: (new.line(d), d.message)),
        (lambda d: (edited.get(d.line), d.message), lambda d: (d.line, d.message)),
        (old.line, new.line),
        (
            lambda d: (old_blocks.get(d.line), d.message),
            lambda d: (new_blocks.get(d.line, 0), d.message),
        ),
    ]
    for old_key, new_key in passes:
        pairs |= pair_off(old.findings, new.findings, old_key, new_key, pairs)
    # A line can also be moved and edited at once.
    moved = pair_off(loose, new.findings, lambda d: d.message, lambda d: d.message, pairs)
    pairs |= {d: was for d, was in moved.items() if _are_alike(old.line(was), new.line(d))}
    reworded = pair_off(loose, new.findings, lambda d: edited.get(d.line), lambda d: d.line, pairs)
    return pairs | {found: was for found, was in reworded.items() if is_same_fault(was, found)}


def pair_off(
    old: Sequence[Diagnostic],
    new: Sequence[Diagnostic],
    old_key: Key,
    new_key: Key,
    paired: dict[Diagnostic, Diagnostic],
) -> dict[Diagnostic, Diagnostic]:
    """Further pairs of one kind and one key, in order."""
    taken = set(paired.values())
    waiting: dict[Hashable, list[Diagnostic]] = {}
    for found in reversed(old):
        if found not in taken:
            waiting.setdefault((_kind(found), old_key(found)), []).append(found)
    return {
        found: partners.pop()
        for found in new
        if found not in paired and (partners := waiting.get((_kind(found), new_key(found))))
    }


def _kind(found: Diagnostic) -> Hashable:
    return found.source, found.code, found.severity


def _are_alike(one: str, other: str) -> bool:
    """Whether most of the shorter line's words are in the longer."""
    few, many = sorted((set(re.findall(r"\w+", line)) for line in (one, other)), key=len)
    return 3 * len(few & many) > 2 * len(few)


def _names(line: str) -> set[str]:
    return set(WORD.findall(_STRING.sub("", line)))
