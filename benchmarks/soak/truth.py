"""Small projects whose right verdict is known at every moment.

Each version of a file holds a number of its own, which the server repeats in its error. So a
verdict names the versions that it was made from, and a stale one cannot pass by chance.
"""

import itertools
import os
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from random import Random
from typing import Any

from support.languages import TSCONFIG

CLEAN, ABSENT = 0, -1
_IMPORT_LINE, _OWN_LINE, _CALL_LINE = 1, 3, 4
_STAMP = re.compile(r"\b7\d{6}\b")
_stamps = itertools.count(7_000_000)


@dataclass(frozen=True)
class Language:
    suffix: str
    manifests: dict[str, str]
    library: str
    caller: str


def _python(manifest: str, content: str) -> Language:
    return Language(
        ".py",
        {manifest: content},
        "from typing import Literal\ndef total(a: Literal[{:7}]) -> None: ...\n",
        "from lib import total\nfrom typing import Literal\nown: Literal[{:7}] = 0\ntotal(0)\n",
    )


LANGUAGES = {
    "ty": _python("ty.toml", ""),
    "pyright": _python("pyrightconfig.json", "{}"),
    "typescript": Language(
        ".ts",
        {"tsconfig.json": TSCONFIG, "package-lock.json": "{}"},
        "export function total(a: {:7}): void {{}}\n",
        'import {{ total }} from "./lib";\n\nexport const own: {:7} = 0;\ntotal(0);\n',
    ),
}


class File:
    def __init__(self, path: Path, template: str) -> None:
        self.path = path
        self._template = template
        self.history = [CLEAN]
        path.write_text(template.format(CLEAN))

    def change(self, random: Random, may_vanish: bool = False) -> None:
        """Save a new version in one of the ways that tools do. All versions have one size."""
        if may_vanish and random.random() < 0.1:
            self.path.unlink(missing_ok=True)
            self.history.append(ABSENT)
            return
        stamp = next(_stamps) if random.random() < 0.7 else CLEAN
        text, way = self._template.format(stamp), random.random()
        if way < 0.4 and self.path.exists():
            with self.path.open("r+") as stream:
                stream.write(text)
        else:
            draft = self.path.parents[2] / "draft"
            draft.write_text(text)
            if way > 0.9 and self.path.exists():  # As `cp -p` and `rsync -t` can.
                old = self.path.stat()
                os.utime(draft, ns=(old.st_atime_ns, old.st_mtime_ns))
            draft.replace(self.path)
        self.history.append(stamp)


class Package:
    """A library, and callers that each have an error of their own or not."""

    def __init__(self, folder: Path, language: Language) -> None:
        folder.mkdir()
        for name, content in language.manifests.items():
            (folder / name).write_text(content)
        self.library = File(folder / f"lib{language.suffix}", language.library)
        self.callers = [
            File(folder / f"caller{n}{language.suffix}", language.caller) for n in range(4)
        ]

    def change(self, random: Random, file: File | None = None) -> None:
        file = file or random.choice([self.library, self.library, *self.callers])
        file.change(random, may_vanish=file is self.library)


class Window:
    """The versions that were on disk at some time between a call's beginning and its end."""

    def __init__(self, package: Package) -> None:
        self._library = package.library
        files = (package.library, *package.callers)
        self._began = {file: len(file.history) - 1 for file in files}

    def mistakes(self, files: Iterable[File], diagnostics: Sequence[Any]) -> list[str]:
        found = []
        for file in files:
            errors = {
                error.line: error.message
                for error in diagnostics
                if error.severity == "error" and file.path.name == Path(error.file).name
            }
            own, library = _read(errors.pop(_OWN_LINE, None)), _read(errors.pop(_CALL_LINE, None))
            library = ABSENT if errors.pop(_IMPORT_LINE, None) else library
            found += self._compare(file, own) + self._compare(self._library, library)
            found += [f"{file.path.name} has no error `{message}`" for message in errors.values()]
        return found

    def mistakes_in_hover(self, text: str) -> list[str]:
        """Of the library's function, as a caller sees it."""
        if stamp := _STAMP.search(text):
            return self._compare(self._library, int(stamp[0]))
        return self._compare(self._library, CLEAN if re.search(r"\b0\b", text) else ABSENT)

    def _compare(self, file: File, seen: int | None) -> list[str]:
        true = file.history[self._began[file] :]
        if seen in true:
            return []
        where = f"{file.path.parent.name}/{file.path.name}"
        return [
            f"{where} was {true}, after {file.history[-len(true) - 3 : -len(true)]}, not {seen}"
        ]


def _read(message: str | None) -> int | None:
    if message is None:
        return CLEAN
    stamp = _STAMP.search(message)
    return int(stamp[0]) if stamp else None
