"""A symbol as callers write it, and the declarations that it means."""

import re
from collections.abc import Iterable, Sequence
from typing import TypeVar

from lspgate_lsp.declarations.model import Declarations, Declared

T = TypeVar("T")

WORD = re.compile(r"[\w$]+")
MINOR = 4
"""Added to the distance of a minor declaration."""
_DECORATION = re.compile(r"(?<=[\w$>]) ?\(.*|(?<=[\w$])(<[^<>]*>|\[[^\[\]]*\])")
_INDEX_FILES = ("__init__", "index", "mod", "lib")


def words(name: str) -> list[str]:
    """`Cart` and `total` from `Cart.total`, `(*Cart).total`, `Cart<T>::total(int)` and the like."""
    return WORD.findall(_DECORATION.sub("", name))


def last_word(name: str) -> str:
    return next(reversed(words(name)), "")


def module_of(path: str, package: str = "") -> list[str]:
    """The words that may stand before the names that a file declares."""
    *folders, name = re.split(r"[\\/]", path.replace("-", "_"))
    stem = name.partition(".")[0]
    own = [package] if package else [] if stem in _INDEX_FILES else [stem]
    return ["crate", *(folder.partition("@")[0] for folder in folders), *own]


def matches(name: str, path: str, declarations: Declarations) -> list[tuple[int, Declared]]:
    """Each with how far it is from the name:

    0  Its full name.
    1  The end of its full name, or that after the end of its module's.
    2  Part of its module's name is left out, as for a re-export.
    3  Its class is left out too.
    """
    wanted, module = words(name), module_of(path, declarations.package)
    if wanted[1:] and re.match(r"(unsafe )?impl[ <]", name):
        blocks = [(WORD.findall(d.block), d) for d in declarations.all if d.kind == "impl"]
        wanted = WORD.findall(name)
        return [
            (int(own != wanted) + int(("for" in own) != ("for" in wanted)), each)
            for own, each in blocks
            if _is_among(wanted, own)
        ]
    found = []
    for each in declarations.all if wanted else ():
        if each.kind == "constructor" and each.chain[-2:] == (wanted[-1],) * 2 != tuple(
            wanted[-2:]
        ):
            continue  # `Cart` means the class, and `Cart.Cart` its constructors.
        if each.chain[-1].lstrip("#") == wanted[-1] and each.kind != "impl":
            chain = [word.lstrip("#") for word in each.chain]
            if (module + chain)[-len(wanted) :] == wanted:
                found.append((int(chain != wanted), each))
            elif _is_among(wanted[:-1], [*module, *WORD.findall(each.block), *chain[:-1]]):
                found.append((2 + (wanted[-len(chain) :] != chain), each))
    return found


def nearest(found: Iterable[tuple[int, T]]) -> list[T]:
    found = list(found)
    least = min((distance for distance, _ in found), default=0)
    return [each for distance, each in found if distance == least]


def meant_in_file(
    name: str, path: str, declarations: Declarations, line: int | None = None
) -> list[Declared]:
    """A minor declaration counts only where the name says whose it is, or the line says which."""
    found = matches(name, path, declarations)
    if line is not None:
        named = [pair for pair in found if any(line == at for at, _ in pair[1].points)]
        return nearest(named)
    is_qualified = len(words(name)) > 1
    return nearest(
        (distance + MINOR * each.is_minor, each)
        for distance, each in found
        if is_qualified or not each.is_minor
    )


def spelling(declared: Declared) -> str:
    """The name that means it most exactly."""
    return declared.block if declared.kind == "impl" else declared.name


def symbols_among(found: Sequence[Declared]) -> list[Declared]:
    """The first declaration of each symbol. Both arms of an `if` may declare the same one."""
    first: dict[object, Declared] = {}
    for each in found:
        first.setdefault((each.chain, each.block, each.kind in ("type", "interface")), each)
    return list(first.values())


def _is_among(some: Sequence[str], others: Sequence[str]) -> bool:
    rest = iter(others)
    return all(word in rest for word in some)
