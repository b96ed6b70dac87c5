"""The imports and interfaces of Java.

A package's classes see each other without imports, so a class is keyed by its bare name. Every
signature is written out, so nothing that a body uses can show to another file. A change to a
class's method shows only to its subclasses, and to the files that call something of that name.
"""

import posixpath
import re
from collections.abc import Iterable
from dataclasses import dataclass, field

from lspgate_changes.impact.dialect import IN_BODIES, UNKNOWN, Arrival, Dialect, Imports
from lspgate_changes.impact.interfaces import WORD, Declaration, Interface

_TOKEN = re.compile(
    r'//.*|/\*(?s:.*?)\*/|"""(?s:\\.|[^\\])*?"""|"(?:\\.|[^"\\\n])*"'
    r"""|'(?:\\.|[^'\\\n])+'|[^{}();"'/]+|(?s:.)"""
)
_TYPE = re.compile(r"(?<![\w$.])(class|interface|enum|record)\s+([\w$]+)")
_IMPORT = re.compile(r"\bimport\s[\w$.\s]*?([\w$]+)\s*;\s*")
_WHOLE_PACKAGE = re.compile(r"([\w$]+)\s*\.\s*\*\s*;")
_ANNOTATION = re.compile(r"@[\w$.]+\s*(?:\((?:[^()]|\([^()]*\))*\))?")
_METHOD = re.compile(r"[^=(]*[\w$>\]]\s+([a-z][\w$]*)\s*\(")
_CALLED = re.compile(r"(?<![\w$])([\w$]+)\s*\(|::\s*(?:<[^;]*?>\s*)?([\w$]+)")
_EXTENDED = re.compile(r"\b(?:extends|new)\s([^{;(<]*)")
_CALLED_UNNAMED = ("iterator", "close")
"""By `for` and by `try`."""
_JARS, _METHODS, _BASE = "jars", "method", "base "


class Java(Dialect):
    def imports(self, path: str, text: str) -> Imports:
        if not path.endswith(".java") or (parts := _split(text)) is None:
            return UNKNOWN
        shown = _class_names(" ".join([parts.rest, *(text for _, text in parts.methods)]))
        called = {name for pair in _CALLED.findall(parts.code) for name in pair if name}
        hidden = {_JARS, *(_class_names(parts.code) - shown)}
        hidden |= {f"{_METHODS}.{name}" for name in (*called, *_IMPORT.findall(parts.code))}
        hidden |= {f"{folder}/" for folder in _WHOLE_PACKAGE.findall(parts.rest)}
        hidden |= {_BASE + name for name in _class_names(" ".join(_EXTENDED.findall(parts.code)))}
        bases = [_BASE + name for name in _class_names(" ".join(parts.bases))]
        [stem, _] = self.keys(path)
        # No file is known to need a class whose name looks like a variable's.
        is_global = stem.endswith("-info") or not all(name[0].isupper() for name in parts.types)
        return Imports(
            [*shown, *bases, *(IN_BODIES + key for key in hidden)],
            [*({*parts.types} - {stem}), *(_BASE + name for name in parts.types)],
            is_global,
        )

    def keys(self, path: str) -> Iterable[str]:
        return [posixpath.basename(path).partition(".")[0], _METHODS]

    def data_keys(self, path: str) -> Iterable[str]:
        return [_JARS] if re.search(r"(^|/)libs?/.*\.jar$", path) else []

    def arrival_keys(self, arrival: Arrival) -> Iterable[str]:
        folders = arrival.path.split("/")[:-1] if arrival.path.endswith(".java") else []
        return [f"{folder}/" for folder in folders[-max(len(arrival.new_folders), 1) :]]

    def interface(self, path: str, text: str) -> Interface | None:
        if not path.endswith(".java") or (parts := _split(text)) is None:
            return None
        # In hex, since a method that only mentions another's name does not change with it.
        methods = (Declaration((name,), text.encode().hex(), False) for name, text in parts.methods)
        return [Declaration((), parts.rest.encode().hex()), *methods]


@dataclass
class _Parts:
    code: str = ""
    """Without comments and literals."""
    types: list[str] = field(default_factory=list)
    """The outermost."""
    bases: list[str] = field(default_factory=list)
    """What follows `extends` in each type's heading."""
    methods: list[tuple[str, str]] = field(default_factory=list)
    """The name and signature of those of an outermost class that have a body."""
    rest: str = ""
    """All else that other files can see. Like a signature, it ends in the imports that it uses."""


def _split(text: str) -> _Parts | None:
    """None if the braces do not match, or a name is spelt with an escape."""
    parts, code, rest, piece, heading = _Parts(), [], [], [], ""
    kinds: list[str] = []
    parentheses = hidden = 0
    is_plain = "lombok" not in text  # It makes other members of a method.
    for token in _TOKEN.findall(text):
        token = " " if token.startswith(("//", "/*")) else token
        is_literal = token[0] in "\"'"
        code.append("" if is_literal else token)
        if hidden:
            hidden += (token == "{") - (token == "}")
            continue
        piece.append(token if is_literal else " ".join(token.split()))
        parentheses += (token == "(") - (token == ")")
        if parentheses or token not in ("{", "}", ";"):
            heading += code[-1]
            continue
        seen, method = " ".join(filter(None, piece)), None
        if token == "{" and (declared := _TYPE.search(heading)):
            parts.types += [] if kinds else [declared[2]]
            parts.bases.append(heading.partition("extends")[2].partition(" implements ")[0])
            kinds.append(declared[1])
        elif token == "{":
            hidden, method = 1, _METHOD.match(_ANNOTATION.sub("", heading))
        elif token == "}" and not (kinds and kinds.pop()):
            return None
        if method and is_plain and kinds == ["class"] and method[1] not in _CALLED_UNNAMED:
            parts.methods.append((method[1], seen))
        else:
            rest.append(seen)
        piece, heading = [], ""
    parts.code = "".join(code)
    if kinds or parentheses or hidden or "\\u" in parts.code:
        return None
    imports = [found for line in rest if (found := _IMPORT.fullmatch(line))]

    def with_imports(seen: str) -> str:
        words = {*WORD.findall(seen)}
        return " ".join([seen, *(found[0] for found in imports if found[1] in words)])

    parts.rest = with_imports(" ".join(line for line in rest if not _IMPORT.fullmatch(line)))
    parts.methods = [(name, with_imports(seen)) for name, seen in parts.methods]
    return parts


def _class_names(text: str) -> set[str]:
    return {word for word in WORD.findall(text) if word[0].isupper()}
