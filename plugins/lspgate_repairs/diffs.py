"""A change as a patch for git, and in short for a reader."""

import difflib
import re
from collections.abc import Iterator, Mapping

from lspgate.api import counted

_SHORT_LINES = 30
_SHORT_WIDTH = 200
_HUNK = re.compile(r"@@ -\S+ \+(\d+)")


def git_diff(
    texts: Mapping[str, tuple[bytes | None, bytes | None]], renamed: Mapping[str, str]
) -> str:
    """From each file's old and new bytes, and the new name of each file that moves."""
    # git takes a plain diff only where each file has a hunk.
    is_plain = not renamed and all(None not in pair for pair in texts.values())
    lines = []
    for name in sorted(texts.keys() | renamed.keys()):
        (before, after), new = texts.get(name, (b"", b"")), renamed.get(name, name)
        if not is_plain:
            lines.append(f"diff --git a/{name} b/{new}\n")
        if new != name:
            lines += [f"rename from {name}\n", f"rename to {new}\n"]
        if before is None or after is None:
            lines.append(f"{'new' if before is None else 'deleted'} file mode 100644\n")
        source = "/dev/null" if before is None else f"a/{name}"
        target = "/dev/null" if after is None else f"b/{new}"
        lines += difflib.unified_diff(_lines(before), _lines(after), source, target)
    return "".join(lines)


def short_diff(diff: str) -> list[str]:
    """Only the lines that change, each run under its file and new line number."""
    lines = list(_changed(diff))
    rest = lines[_SHORT_LINES:]
    if len(rest) < 2:
        return [line for _, line in lines]
    files = list(dict.fromkeys(file for file, _ in rest))
    names = ", ".join(files) if len(files) <= 3 else counted(len(files), "file")
    return [*(line for _, line in lines[:_SHORT_LINES]), f"… {len(rest):,} more lines in {names}"]


def _changed(diff: str) -> Iterator[tuple[str, str]]:
    lines = diff.split("\n")
    file, number, is_in_run, skip = "", 0, False, 0
    for index, line in enumerate(lines):
        if index < skip:
            continue
        if line.startswith("--- ") and _HUNK.match("".join(lines[index + 2 : index + 3])):
            target = lines[index + 1]
            if target.startswith(("+++ b/", "+++ /dev/null")):
                file, skip = (target if "+++ b/" in target else line)[6:], index + 2
                continue
        if hunk := _HUNK.match(line):
            number, is_in_run = int(hunk[1]), False
        elif line.startswith(("+", "-")):
            if not is_in_run:
                yield file, f"@@ {file}:{max(number, 1)}"
            yield file, line.rstrip("\r").replace("\ufeff", "")[:_SHORT_WIDTH]
            number, is_in_run = number + (line[0] == "+"), True
        elif line.startswith(" "):
            number, is_in_run = number + 1, False


def _lines(data: bytes | None) -> list[str]:
    """In git's form: lines end at a line feed alone, and keep their BOM and carriage return."""
    *whole, last = (data or b"").decode(errors="replace").split("\n")
    ending = [f"{last}\n\\ No newline at end of file\n"] if last else []
    return [f"{line}\n" for line in whole] + ending
