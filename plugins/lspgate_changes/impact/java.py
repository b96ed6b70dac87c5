"""The imports and interfaces of Java.

A package's classes see each other without imports, so a class is keyed by its bare name. Every
signature is written out, so nothing that a body uses can show to another file.
"""

import posixpath
import re
from collections.abc import Iterable

from lspgate_changes.impact.dialect import IN_BODIES, UNKNOWN, Arrival, Dialect, Imports
from lspgate_changes.impact.interfaces import WORD, Declaration, Interface

_TOKEN = re.compile(
    r'''//.*|/\*(?s:.*?)\*/|"""(?s:\\.|[^\\])*?"""|"(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])+'|[{}();]'''
    r"""|[^{}();"'/]+|(?s:.)"""
)
_TYPE = re.compile(r"(?<![\w$.])(?:class|interface|enum|record)\s+([\w$]+)")
_IMPORT = re.compile(r"\bimport\s[\w$.\s]*?([\w$]+)\s*;")
_WHOLE_PACKAGE = re.compile(r"([\w$]+)\s*\.\s*\*\s*;")
_JARS = "jars"


class Java(Dialect):
    def imports(self, path: str, text: str) -> Imports:
        if not path.endswith(".java") or (parts := _split(text)) is None:
            return UNKNOWN
        visible, code, types = parts
        shown = _class_names(visible)
        hidden = {*(_class_names(code) - shown), _JARS}
        hidden |= {f"{folder}/" for folder in _WHOLE_PACKAGE.findall(visible)}
        # No file is known to need a class whose name looks like a variable's.
        is_global = path.endswith("-info.java") or not all(name[0].isupper() for name in types)
        return Imports([*shown, *(IN_BODIES + key for key in hidden)], types, is_global)

    def keys(self, path: str) -> Iterable[str]:
        return [posixpath.basename(path).partition(".")[0]]

    def data_keys(self, path: str) -> Iterable[str]:
        return [_JARS] if re.search(r"(^|/)libs?/.*\.jar$", path) else []

    def arrival_keys(self, arrival: Arrival) -> Iterable[str]:
        folders = arrival.path.split("/")[:-1] if arrival.path.endswith(".java") else []
        return [f"{folder}/" for folder in folders[-max(len(arrival.new_folders), 1) :]]

    def interface(self, path: str, text: str) -> Interface | None:
        parts = _split(text) if path.endswith(".java") else None
        return parts and [Declaration((), parts[0])]


def _split(text: str) -> tuple[str, str, list[str]] | None:
    """What other files can see, all of the code, and the names of the outermost types.

    None if the braces do not match, or a name is spelt with an escape.
    """
    visible, code, types, header = [], [], [], ""
    depth = parentheses = hidden = 0
    for token in _TOKEN.findall(text):
        token = " " if token.startswith(("//", "/*")) else token
        is_literal = token[0] in "\"'"
        code.append("" if is_literal else token)
        if hidden:
            hidden += (token == "{") - (token == "}")
            continue
        visible.append(token if is_literal else " ".join(token.split()))
        parentheses += (token == "(") - (token == ")")
        if parentheses or token not in ("{", "}", ";"):
            header += code[-1]
            continue
        names = _TYPE.findall(header) if token == "{" else []
        types += [] if depth else names
        hidden, header = int(token == "{" and not names), ""
        depth += bool(names) - (token == "}")
    if depth or parentheses or hidden or "\\u" in (whole := "".join(code)):
        return None
    seen = " ".join(filter(None, visible))
    words = {*WORD.findall(_IMPORT.sub("", seen))}
    kept = _IMPORT.sub(lambda found: found[0] if found[1] in words else "", seen)
    return re.sub(r"; +", "; ", kept), whole, types


def _class_names(text: str) -> set[str]:
    return {word for word in WORD.findall(text) if word[0].isupper()}
