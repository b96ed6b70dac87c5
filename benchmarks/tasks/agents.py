"""The tools of both scripts. Each use is one call, and what it prints is read."""

import re
import subprocess
from collections.abc import Iterable
from functools import cache
from typing import Any

WINDOW = 50
"""The lines that one read takes, where the script does not know how many it needs."""
AROUND = 8

Hit = tuple[str, int, str]


class Agent:
    def __init__(self, project: Any, checker: str) -> None:
        self.project, self._checker = project, checker
        self.calls, self.read = 0, ""
        # Free of charge, so that the script reads none of the project's older errors.
        self._older = _older_errors(project, checker)

    def shell(self, command: str, *arguments: str, stdin: str = "") -> str:
        argv, project = ["sh", "-c", command, "sh", *arguments], self.project
        options = {"cwd": project.root, "env": project.daemon_env(), "input": stdin}
        done = subprocess.run(argv, capture_output=True, text=True, check=False, **options)
        return self._told(done.stdout + done.stderr)

    def lspgate(self, *argv: str, stdin: str = "") -> str:
        """With all of its pages."""
        text = self.shell('lspgate "$@"', *argv, stdin=stdin)
        assert not text.startswith(("unknown", "refused")), text
        while more := re.search(r"offset=(\d+)\.$", "\n".join(text.splitlines()[-3:]), re.M):
            text += self.shell('lspgate "$@"', *argv, "--offset", more[1], stdin=stdin)
        return text

    def grep(self, pattern: str, *paths: str) -> list[Hit]:
        rows = self.shell('git grep -nE -e "$@"', pattern, "--", *paths).splitlines()
        return [(file, int(n), text) for file, n, text in (row.split(":", 2) for row in rows)]

    def lines(self, file: str, numbers: Iterable[int]) -> list[str]:
        """Any ranges of one file in one call, with line numbers as an agent's tool gives them."""
        lines = self.text(file).splitlines()
        wanted = sorted({n for n in numbers if 1 <= n <= len(lines)})
        self._told("".join(f"{n}\t{lines[n - 1]}\n" for n in wanted))
        return [lines[n - 1] for n in wanted]

    def declaration(self, hit: Hit, last: Hit | None = None) -> None:
        """From a little above its heading, window by window, until its end is in sight."""
        file, line, heading = last or hit
        indent = len(heading) - len(heading.lstrip())
        beyond = re.compile(rf"\s{{0,{indent}}}[^\s)]")
        lines = self.text(file).splitlines()
        end = next((n for n in range(line, len(lines)) if beyond.match(lines[n])), len(lines))
        for start in range(hit[1] - AROUND, end + 1, WINDOW):
            self.lines(file, range(start, start + WINDOW))

    def around(self, hits: Iterable[Hit]) -> None:
        """One read for each file."""
        files: dict[str, list[int]] = {}
        for file, line, _ in hits:
            files.setdefault(file, []).extend(range(line - AROUND, line + AROUND // 2))
        for file, numbers in files.items():
            self.lines(file, numbers)

    def replace(self, file: str, old: str, new: str) -> None:
        """An agent's own edit tool, which prints nothing here."""
        text = self.text(file)
        assert old in text, (file, old)
        self.project.write({file: text.replace(old, new)})
        self._told("")

    def new_errors(self) -> list[str]:
        rows = _errors(self.project, self._checker)
        return [row for row in rows if _without_position(row) not in self._older]

    def check(self) -> str:
        return self._told("".join(f"{row}\n" for row in self.new_errors()))

    def text(self, file: str) -> str:
        return str((self.project.root / file).read_text())

    def _told(self, text: str) -> str:
        self.calls, self.read = self.calls + 1, self.read + text
        return text


def _errors(project: Any, checker: str) -> list[str]:
    options = {"cwd": project.root, "env": project.env}
    done = subprocess.run(checker.split(), capture_output=True, check=False, **options)
    return [row for row in done.stdout.decode().splitlines() if ": error" in row]


@cache
def _older_errors(project: Any, checker: str) -> set[str]:
    return set(map(_without_position, _errors(project, checker)))


def _without_position(row: str) -> str:
    return row.partition(": error")[2]
