"""Languages as data. Each TOML file here is one, and `--server` takes the file's name.

Its keys are the fields of `Table` and of `Language`. In the forms, `$n` is a fresh number, `$e` an
expression that uses a name, `$name` that name, and `$m` or `$M` a file's stem, as `m1` or `M1`.
Any other `$` stands for itself. A name is written as `F$n`, `V$n`, `U$n` or `C$n`.
"""

import re
import tomllib
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from benchmarks.differential.languages import Language


@dataclass(frozen=True, kw_only=True)
class Table(Language):
    server: str
    """The record under test."""
    groups: Sequence[str]
    """Of the toolchain."""
    oracle: str
    """A shell command that prints the errors of the project in its working folder."""
    errors: str
    """A pattern for each, with the groups `file`, `line` and `message`. With a group `code`,
    lspgate must give the same code."""
    path: Sequence[str] = ()
    """More folders for the PATH of both."""
    stem: str = "$m"
    """A file's name, without the suffix."""
    footer: str = ""
    """The line that ends each file."""
    requires: str = ""
    """The line below the header with which a file gets at the names of the file `$m`."""
    qualifier: str = ""
    """What stands before a name of the file `$m` in other files."""
    base: tuple[str, str] | None = None
    """A file, and the form of its three functions. Others then use only these and their own."""
    index: tuple[str, str, str] | None = None
    """A file that lists the sources: its name, its beginning, and the form for each."""
    lower_case: bool = False
    """Only a class's name may begin with a capital."""
    halts: bool = False
    """After an error the compiler may not check other files, so `unknown` is an answer then."""
    uses: Mapping[str, str] = field(default_factory=lambda: {"F": "$name($n)", "V": "$name"})

    def rows(self, output: str) -> Iterator[tuple[str, int, str, str]]:
        for found in re.finditer(self.errors, output, re.MULTILINE):
            code = found.groupdict().get("code") or ""
            yield found["file"], int(found["line"]), code, found["message"]


TABLES = {
    file.stem: Table(**tomllib.loads(file.read_text()))
    for file in sorted(Path(__file__).parent.glob("*.toml"))
}
