"""Real projects and edits that break them, and a small project."""

import random
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Corpus:
    folder: str
    suffix: str
    function: str
    """Given its name, finds an exported function up to where its parameters begin."""
    parameter: str
    hub: str
    """A file that nearly all others depend on."""
    statement: str
    """One that declares a name, given a number."""

    def calls(self, sources: dict[Path, str]) -> Iterator[tuple[Path, int, int]]:
        """The file, line and column of each call of one of the project's functions."""
        heading = self.function.format(r"([a-z]\w+)")
        names = {name for text in sources.values() for name in re.findall(heading, text)}
        for path, text in sources.items():
            for number, line in enumerate(text.split("\n"), 1):
                found = re.match(r"\s+(?:return|(?:const )?\w+ =) (\w+)\(", line)
                if found and found[1] in names:
                    yield path, number, found.start(1) + 1


RICH = Corpus("rich", "py", r"(?m)^def {}\(", "added: complex, ", "rich/console.py", "probe = {}\n")
RXJS = Corpus(
    "src",
    "ts",
    r"(?m)^export function {}(?:<[^(]*>)?\(",
    "added: symbol, ",
    "src/internal/types.ts",
    "export const probe = {};\n",
)
_SMALL = {
    "py": "from m{0} import f{0}\ndef f{1}(x: int) -> int: return f{0}(x)\n",
    "ts": 'import {{ f{0} }} from "./m{0}";\n'
    "export function f{1}(x: number): number {{ return f{0}(x); }}\n",
}


def small_project(suffix: str, root: Path) -> None:
    """Thirty files, each of which calls the one before. A server's own cost is least here."""
    template = _SMALL[suffix]
    (root / f"m0.{suffix}").write_text(template.split("\n")[1].replace("f{0}", "f{1}").format(0, 0))
    for number in range(1, 30):
        (root / f"m{number}.{suffix}").write_text(template.format(number - 1, number))
    if suffix == "ts":
        (root / "tsconfig.json").write_text('{"compilerOptions": {"strict": true}}')


def breaking_edits(corpus: Corpus, sources: dict[Path, str]) -> Iterator[tuple[Path, str]]:
    """Functions that other files mention, renamed or given a new first parameter."""
    functions = [
        (file, name)
        for file, text in sources.items()
        for name in dict.fromkeys(re.findall(corpus.function.format(r"([a-z]\w+)"), text))
        if any(f"{name}(" in other for where, other in sources.items() if where != file)
    ]
    changes = [(*function, renames) for function in functions for renames in (False, True)]
    for file, name, renames in random.Random(0).sample(changes, len(changes)):
        if renames:
            yield file, re.sub(rf"(?<![\w./])\b{name}\b", f"{name}_new", sources[file])
        else:
            heading = corpus.function.format(name)
            yield file, re.sub(heading, rf"\g<0>{corpus.parameter}", sources[file])
