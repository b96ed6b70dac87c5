"""Who imports whom, judged from the words of import statements. It does no I/O.

It errs towards too many importers, which costs a check and never a wrong verdict.
"""

import re
from collections.abc import Iterable, Sequence

from lspgate_lsp.after_edit.matching import diff
from lspgate_lsp.tools.locations import WORD

_IMPORT = re.compile(
    r"""^[ \t]*from[ \t]+[\w.]+[ \t]+import[ \t]*(?:\([^)]*\)|(?:.*\\\r?\n)*.*)
    | ^[ \t]*import[ \t]*\([^)]*\)
    | ^[ \t]*(?:pub[ \t]+)?(?:use|mod)[ \t][^;\n{]*(?:\{[^;]*)?
    | ^[ \t]*(?:import|using|source|require\w*|include\w*|\#[ \t]*include|///[ \t]*<reference)\b.*
    | \b(?:from|import|require)[ \t]*\(?\s*["'][^"'\n]+["']""",
    re.MULTILINE | re.VERBOSE,
)
_OWN_FOLDER = re.compile(r"""from[ \t]+\.+[ \t]|["']\.[./]*(?:index)?["']|\bsuper\b|\bcrate\b""")
_FOLDER_MODULES = ("__init__", "index", "mod", "lib", "init")
_SOURCE_FOLDERS = ("src", "lib")
_FILE_MODULES = ("python", "typescript", "c", "cpp", "rust", "lua", "shellscript")
"""Elsewhere a folder is the unit: its files see each other, and importers name the folder."""

_FUNCTIONS = frozenset({"def", "function", "func", "fn"})
_MODIFIERS = (
    "abstract as async await class const declare default enum export final from get if impl import "
    "interface let mut override package private protected pub public readonly return self set "
    "static struct this trait type var void"
)
_KEYWORDS = _FUNCTIONS | frozenset(_MODIFIERS.split())


def imported_words(folders: Sequence[str], text: str) -> frozenset[str]:
    """`folders` are the names of the folders above the file, nearest first."""
    statements = "\n".join(_IMPORT.findall(text))
    own = " ".join(folders[:3]) if _OWN_FOLDER.search(statements) else ""
    return frozenset(WORD.findall(f"{statements} {own}"))


def module_names(folders: Sequence[str], name: str, language: str) -> list[set[str]]:
    """The names by which a file may be imported, each as its words."""
    stem = name.rpartition(".")[0].removesuffix(".d") or name
    names = [stem]
    if stem in _FOLDER_MODULES or shares_folder(language):
        names += folders[: 2 if folders[:1] and folders[0] in _SOURCE_FOLDERS else 1]
    return [words for text in names if (words := set(WORD.findall(text)))]


def shares_folder(language: str) -> bool:
    return language not in _FILE_MODULES


def touched_names(old: Sequence[str], new: Sequence[str]) -> set[str]:
    """The names of the declarations that hold the changed lines."""
    names: set[str] = set()
    for kind, a, b, c, d in diff(old, new):
        if kind != "equal":
            names |= _declared(old, range(a, b)) | _declared(new, range(c, d))
    return names - _KEYWORDS


def _declared(lines: Sequence[str], changed: range) -> set[str]:
    """Nesting is read from indentation, which holds for formatted code in most languages."""
    names: set[str] = set()
    headers: list[tuple[int, list[str]]] = []
    for number, line in enumerate(lines[: changed.stop] if changed else ()):
        text = line.lstrip()
        if not text or text.startswith(("#", "//", "/*", "*")):
            continue
        if text[0] not in ")]}":
            indent = len(line) - len(text)
            headers = [header for header in headers if header[0] < indent]
            headers.append((indent, WORD.findall(text)))
        if number in changed and headers:
            outer = headers[0][1]
            names.update(_first(outer))
            if (len(headers) == 1 and not _FUNCTIONS.intersection(outer)) or "func" in outer:
                names.update(outer)  # A list of exports, or a name after its type or receiver.
            elif not _FUNCTIONS.intersection(outer):
                names.update(_first(headers[1][1]))
    return names


def _first(words: Iterable[str]) -> list[str]:
    return [word for word in words if word not in _KEYWORDS][:1]
