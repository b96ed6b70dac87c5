"""Two real projects, and edits that break them."""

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


RICH = Corpus("rich", "py", r"(?m)^def {}\(", "added: complex, ")
RXJS = Corpus("src", "ts", r"(?m)^export function {}(?:<[^(]*>)?\(", "added: symbol, ")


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
