"""Small projects whose right verdict is known at every moment.

Each version of a file holds a number of its own, which the server repeats in its error. So a
verdict names the versions that it was made from, and a stale one cannot pass by chance.
"""

import errno
import itertools
import os
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from random import Random
from typing import Any, NamedTuple

CLEAN, ABSENT = 0, -1
_IMPORT_LINE, _OWN_LINE, _CALL_LINE = 1, 3, 4
_STAMP = re.compile(r"\b7\d{6}\b")
stamps = itertools.count(7_000_000)


@dataclass(frozen=True)
class Language:
    """In each template, all versions have one size."""

    suffix: str
    manifests: dict[str, str]
    library: str
    """Its last line declares the function."""
    caller: str


def _python(manifest: str, content: str) -> Language:
    return Language(
        ".py",
        {manifest: content},
        "from typing import Literal\ndef {name}(a: Literal[{stamp:7}]) -> None: ...\n",
        "from {library} import {name}\nfrom typing import Literal\n"
        "own: Literal[{stamp:7}] = 0\n{name}(0)\n",
    )


LANGUAGES = {
    "ty": _python("ty.toml", ""),
    "pyright": _python("pyrightconfig.json", "{}"),
    "typescript": Language(
        ".ts",
        {"tsconfig.json": '{"compilerOptions": {"lib": ["es5"]}}', "package-lock.json": "{}"},
        "export function {name}(a: {stamp:7}): void {{}}\n",
        'import {{ {name} }} from "./{library}";\n\nexport const own: {stamp:7} = 0;\n{name}(0);\n',
    ),
}


class Error(NamedTuple):
    file: str
    line: int
    stamp: int | None

    @classmethod
    def told(cls, file: str, line: int, message: str) -> "Error":
        stamp = _STAMP.search(message)
        return cls(Path(file).name, line, int(stamp[0]) if stamp else None)


def errors_among(diagnostics: Iterable[Any]) -> set[Error]:
    return {Error.told(d.file, d.line, d.message) for d in diagnostics if d.severity == "error"}


class File:
    def __init__(self, path: Path, template: str) -> None:
        self.path = path
        self.template = template
        self.history = [CLEAN]
        self.unsure = 0
        """How many versions before the last may be on disk too, while lspgate is writing."""

    @property
    def stamp(self) -> int:
        return self.history[-1]

    def may_become(self, stamp: int) -> None:
        self.history += [stamp, self.stamp]
        self.unsure = 1

    def became(self, stamp: int) -> None:
        self.history.append(stamp)
        self.unsure = 0

    def toggled(self) -> int:
        """Never from one error to another, which on one line may pass as the same."""
        return CLEAN if self.stamp else next(stamps)


class Package:
    """A library's function, and callers that each have an error of their own or not."""

    def __init__(self, folder: Path, prefix: str, language: Language) -> None:
        self.folder, self.prefix, self.name = folder, prefix, f"{prefix}_{next(stamps)}"
        self.library = File(folder / f"{prefix}_lib{language.suffix}", language.library)
        self.callers = [
            File(folder / f"{prefix}_{n}{language.suffix}", language.caller) for n in range(4)
        ]
        self.files = [self.library, *self.callers]
        for file in self.files:
            file.path.write_text(self.text(file))

    def text(self, file: File, stamp: int | None = None, name: str | None = None) -> str:
        stamp, name = file.stamp if stamp is None else stamp, name or self.name
        return file.template.format(stamp=stamp, name=name, library=self.library.path.stem)

    def expected(self, stamp: int | None = None, name: str | None = None) -> dict[str, bytes]:
        """The files' bytes, with another stamp in the library or another name."""
        texts = {f: self.text(f, stamp if f is self.library else None, name) for f in self.files}
        return {file.path.name: text.encode() for file, text in texts.items()}

    def on_disk(self) -> dict[str, bytes]:
        return {path.name: path.read_bytes() for path in self.folder.glob(f"{self.prefix}_*")}

    def errors_from(self, file: File, stamp: int | None = None) -> set[Error]:
        stamp = file.stamp if stamp is None else stamp
        files, line = (self.callers, _CALL_LINE) if file is self.library else ([file], _OWN_LINE)
        return {Error(each.path.name, line, stamp) for each in files if stamp}

    def save(self, file: File, stamp: int, random: Random) -> None:
        """In one of the ways that tools do. A full disk leaves only the way in place."""
        text, way = self.text(file, stamp), random.random()
        if way < 0.4 or not self._replace(file.path, text, keeps_time=way > 0.9):
            if file.stamp == ABSENT:
                return
            with file.path.open("r+") as stream:
                stream.write(text)
        file.history.append(stamp)

    def change(self, random: Random) -> None:
        file = random.choice([self.library, *self.files])
        if file is self.library and random.random() < 0.1:
            file.path.unlink(missing_ok=True)
            file.history.append(ABSENT)
        else:
            self.save(file, next(stamps) if random.random() < 0.7 else CLEAN, random)

    def _replace(self, path: Path, text: str, keeps_time: bool) -> bool:
        draft = self.folder.with_name("draft")
        try:
            draft.write_text(text)
        except OSError as error:
            if error.errno != errno.ENOSPC:
                raise
            return False
        if keeps_time and path.exists():  # As `cp -p` and `rsync -t` can.
            old = path.stat()
            os.utime(draft, ns=(old.st_atime_ns, old.st_mtime_ns))
        draft.replace(path)
        return True


class Window:
    """The versions that were on disk at some time between a call's beginning and its end."""

    def __init__(self, package: Package) -> None:
        self._library = package.library
        self._began = {file: len(file.history) - 1 - file.unsure for file in package.files}

    def mistakes(self, files: Iterable[File], diagnostics: Sequence[Any]) -> list[str]:
        found, told = [], errors_among(diagnostics)
        for file in files:
            lines = {error.line: error.stamp for error in told if error.file == file.path.name}
            own, library = lines.pop(_OWN_LINE, CLEAN), lines.pop(_CALL_LINE, CLEAN)
            library = ABSENT if lines.pop(_IMPORT_LINE, CLEAN) != CLEAN else library
            found += self._compare(file, own) + self._compare(self._library, library)
            found += [f"{file.path.name} has no error on line {line}" for line in lines]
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
        earlier = file.history[-len(true) - 3 : -len(true)]
        return [f"{file.path.name} was {true}, after {earlier}, not {seen}"]
