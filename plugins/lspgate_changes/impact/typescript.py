"""The imports and interfaces of TypeScript, JavaScript and the components that embed them.

A relative import is keyed by its path. Any other may be an alias, so it is keyed by its last name
and by its package; a `tsconfig.json` or `package.json` leads from such a package to its files.
"""

import posixpath
import re
from collections.abc import Hashable, Iterable
from typing import Any

from lspgate.api.grammars import BY_EXTENSION
from lspgate_changes.impact.dialect import ANY, UNKNOWN, Dialect, Imports
from lspgate_changes.impact.syntax import digest_without, parse

_GAP = r"(?:\s|/\*.*?\*/|//[^\n]*\n)*+"
_SPECIFIER = re.compile(rf"""\b(?:from|import|require){_GAP}\(?{_GAP}["'`]([^"'`\n]+)""", re.DOTALL)
_REFERENCE = re.compile(r"""///\s*<reference\s+(\w+)\s*=\s*["']([^"']+)|@jsxImportSource\s+(\S+)""")
_NO_CODE = re.compile(
    r"""/\*.*?\*/|//[^\n]*|`(?:\\.|[^`])*+`|"(?:\\.|[^"\n])*+"|'(?:\\.|[^'\n])*+'""", re.DOTALL
)
_MODULE = re.compile(r"(?:^|;[ \t]*)(?:export\b|import\b(?!\s*\())", re.MULTILINE)
_COMMON_JS = re.compile(r"\brequire\s*\(|\bexports\b")
_AMBIENT = re.compile(r"\bdeclare\s+(?:global|module)\b|\bexport\s+as\s+namespace\b")
_PATHS = re.compile(r'"paths"\s*:\s*\{([^}]*)')
_ENTRIES = re.compile(r'"(?:\.{0,2}/)?([^"\s]*\.[cm]?[jt]sx?|\./[^"\s]*)"')
_BARE = "bare"
_FUNCTIONS = (
    *("function_declaration", "generator_function_declaration", "function_expression"),
    *("arrow_function", "method_definition"),
)
_WANTED: dict[str, Any] = {"any": [{"kind": kind} for kind in ("ERROR", "comment", *_FUNCTIONS)]}


class TypeScript(Dialect):
    def reads(self, path: str) -> bool:
        return path.endswith(".json")

    def imports(self, path: str, text: str) -> Imports:
        if path.endswith(".json"):
            return _manifest(path, text)
        specifiers, folder = _SPECIFIER.findall(text), posixpath.dirname(path)
        references = _REFERENCE.findall(text)
        specifiers += [f"./{to}" if kind == "path" else to or jsx for kind, to, jsx in references]
        needs, libraries = set(), {f"reference:{reference}" for reference in references}
        for specifier in specifiers:
            if re.match(r"\.\.?(/|$)", specifier):
                needs.add(_path_key(posixpath.normpath(posixpath.join(folder, specifier))))
            else:
                needs |= {_BARE, _stem(specifier), *_package_keys(specifier)}
                libraries.add(f"library:{specifier}")
        return Imports(needs | libraries, (), _is_global(path, text), libraries)

    def keys(self, path: str) -> Iterable[str]:
        folder = posixpath.dirname(path) or "."
        own = [path, folder] if _stem(path) in ("index", "package") else [path]
        return [key for name in own for key in (_path_key(name), _stem(name))]

    def interface(self, path: str, text: str) -> Hashable | None:
        """Without comments, and without the bodies of functions that declare what they return.

        In JavaScript both can declare types.
        """
        grammar = BY_EXTENSION.get(path.rpartition(".")[2])
        if grammar not in ("typescript", "tsx"):
            return None
        hidden = []
        for node in parse(text, grammar).find_all(**_WANTED):
            if node.kind() == "ERROR":
                return None
            if node.kind() == "comment":
                if not re.search(r"^///|@ts-|@jsx", node.text()):
                    hidden.append((node, ""))
            elif node.field("return_type") and (body := node.field("body")):
                hidden.append((body, "{}"))
        return digest_without(text, hidden), frozenset(_SPECIFIER.findall(text))


def _manifest(path: str, text: str) -> Imports:
    if '"rootDirs"' in text or '"moduleSuffixes"' in text:
        return UNKNOWN
    if posixpath.basename(path) == "package.json":
        names = [*re.findall(r'"name"\s*:\s*"([^"]+)"', text), "#"]
        return Imports(_target_keys(["index", *_ENTRIES.findall(text)]), _names(names))
    if '"compilerOptions"' not in text and '"extends"' not in text:
        return Imports()
    strings = re.findall(r'"([^"]*)"(\s*:)?', "".join(_PATHS.findall(text)))
    targets = [name for name, colon in strings if not colon]
    aliases = [name for name, colon in strings if colon]
    return Imports(_target_keys(targets), _names(aliases), configures='"compilerOptions"' in text)


def _target_keys(targets: Iterable[str]) -> set[str]:
    """A bare `*` stands for the importer's own last name, by which it is keyed already."""
    return {ANY if "*" in stem else stem for stem in map(_stem, targets) if stem != "*"}


def _names(aliases: Iterable[str]) -> set[str]:
    keys = (_package_keys(alias.removesuffix("/*"))[-1] for alias in aliases)
    return {_BARE if "*" in key else key for key in keys}


def _package_keys(specifier: str) -> list[str]:
    parts = ["#"] if specifier.startswith("#") else specifier.split("/")
    depth = min(len(parts), 2 if specifier.startswith("@") else 1)
    return ["package:" + "/".join(parts[: n + 1]) for n in range(depth)]


def _stem(path: str) -> str:
    name = path.rstrip("/").rpartition("/")[2]
    return name[:1] + name[1:].partition(".")[0]


def _path_key(path: str) -> str:
    return f"/{posixpath.dirname(path)}/{_stem(path)}"


def _is_global(path: str, text: str) -> bool:
    """A script's declarations are global, and so are those that a module says to be."""
    extension = path.rpartition(".")[2]
    code = _NO_CODE.sub("", text)
    if _AMBIENT.search(code):
        return True
    if extension not in ("ts", "tsx", "js", "jsx") and ".d." not in path:
        return False
    is_module = _MODULE.search(code) or (extension.startswith("js") and _COMMON_JS.search(code))
    return not is_module and bool(code.strip())
