"""The imports of C and its kin, Go and Rust."""

import posixpath
import re
from collections.abc import Iterable

from lspgate_changes.impact.dialect import ANY, Arrival, Dialect, Imports

_INCLUDE = re.compile(
    r"""(?:\#\s*(?:include\w*|import|embed)\b|__has_include\w*\s*\()\s*(?:["<]([^">\n]+)|\w)"""
)
_FORCED = re.compile(r"""(?:-include|-imacros|[-/]FI)(?:[\s",=\\]|-Xclang)*([^\s",]*[^\s",\\])""")
_FLAGS = ("compile_commands.json", "compile_flags.txt")
_BY_FLAG = "what a flag includes"
_GO_IMPORTS = re.compile(r"^import\b[ \t]*(?:\((?:[^)/]|//.*\n|/(?!/))*\)|.*)", re.MULTILINE)
_DATA = "data"


class C(Dialect):
    """The search path is not known, so a header is keyed by its bare name."""

    def reads(self, path: str) -> bool:
        return path.endswith((".inc", ".inl", ".def", ".ipp", ".tpp", ".tcc", *_FLAGS))

    def imports(self, path: str, text: str) -> Imports:
        if path.endswith(_FLAGS):  # As CMake's precompiled headers are.
            return Imports({*map(posixpath.basename, _FORCED.findall(text))}, [_BY_FLAG])
        if re.search(r"^(export )?(module|import)\b", text, re.MULTILINE):
            return Imports([ANY], is_global=True)
        names = {posixpath.basename(name) or ANY for name in _INCLUDE.findall(text)}
        return Imports({*names, _BY_FLAG})

    def keys(self, path: str) -> Iterable[str]:
        return [posixpath.basename(path)]

    data_keys = keys


class Go(Dialect):
    """A folder's files see each other, and importers name the folder or its module."""

    def reads(self, path: str) -> bool:
        return posixpath.basename(path) == "go.mod"

    def imports(self, path: str, text: str) -> Imports:
        needs = {f"/{posixpath.dirname(path)}"}
        if self.reads(path):
            modules = re.findall(r'^module\s+"?([^\s"]+)', text, re.MULTILINE)
            return Imports(needs, [posixpath.basename(module) for module in modules])
        names = re.findall(r'["`]([^"`\s]+)["`]', "".join(_GO_IMPORTS.findall(text)))
        needs |= {posixpath.basename(name) for name in names}
        return Imports(needs | ({_DATA} if "//go:embed" in text else set()))

    def keys(self, path: str) -> Iterable[str]:
        folder = posixpath.dirname(path)
        return [f"/{folder}", posixpath.basename(folder)]

    def data_keys(self, path: str) -> Iterable[str]:
        return ["C"] if path.endswith((".c", ".h")) else ()

    def arrival_keys(self, arrival: Arrival) -> Iterable[str]:
        return () if arrival.path.endswith(".go") else [_DATA]


class Rust(Dialect):
    """An `impl` anywhere can change any file, and macros and build scripts read data."""

    def imports(self, path: str, text: str) -> Imports:
        names = re.findall(r'"(?:[^"\s]*/)?([^"\s/]+\.\w+)"', text)
        is_script = posixpath.basename(path) == "build.rs"
        return Imports({*names, *([_DATA] if is_script else [])}, is_global=True)

    def data_keys(self, path: str) -> Iterable[str]:
        return [posixpath.basename(path), *([] if path.endswith(".md") else [_DATA])]
