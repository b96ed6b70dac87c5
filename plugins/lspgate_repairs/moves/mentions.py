"""Where a moved file is still named by what is no import: a string, a script, a page."""

import posixpath
import re
from collections.abc import Iterator

from lspgate.api import SourceFile, counted, servers_of
from lspgate_repairs.moves.relocation import Relocation
from lspgate_repairs.plans import after_moves
from lspgate_repairs.staging import edited

_SHOWN = 8
_PATH = r"[\w@.+/-]{0,200}"


async def note(work: Relocation) -> None:
    call = work.call
    listed = map(work.relative, await servers_of(call).files(call, work.root))
    names = [posixpath.basename(old) for old, _ in work.moves]
    found = []
    for path, file in (await work.holding([*names, *work.old_names], listed)).items():
        data = edited(call, file.path, file.data, work.change.edits.get(file.path, ()))
        shown = call.show(work.locate(work.after(path)))
        for number, line in enumerate(SourceFile(path, data).lines, 1):
            if _names_it(work, path, line, names):
                found.append(f"{shown}:{number}: {line.strip()[:100]}")
    if found:
        more = [f"… {len(found) - _SHOWN:,} more"] if found[_SHOWN:] else []
        head = f"The old name stays on {counted(len(found), 'line')}, to be checked:"
        work.notes.append("\n".join([head, *found[:_SHOWN], *more]))


def _names_it(work: Relocation, path: str, line: str, names: list[str]) -> bool:
    for name in (name for name in work.old_names if name in line):
        # A plain word is too common to count, unless it stands as a module's name would.
        start = r"(?<![\w./-])" if re.search(r"\W", name) else r"""(["'`]|-m |\s(?=\w+:\w))"""
        if re.search(rf"{start}{re.escape(name)}((?<=:)|(?![\w-]))", line):
            return True
    folder = posixpath.dirname(work.after(path))
    meanings = (
        posixpath.normpath(posixpath.join(base, word))
        for word in _paths_in(line, names)
        for base in (folder, "")
    )
    gone = [move for move in work.moves if not move.new.startswith(f"{move.old}/")]
    return any(after_moves(meant, gone) != meant for meant in meanings)


def _paths_in(line: str, names: list[str]) -> Iterator[str]:
    for name in (name for name in names if name in line):
        for match in re.finditer(f"{_PATH}{re.escape(name)}{_PATH}", line[:2000]):
            if re.search("[./]", word := match[0].rstrip(".")):
                yield word
