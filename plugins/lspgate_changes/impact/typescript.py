"""The imports and interfaces of TypeScript, JavaScript and the components that embed them.

A relative import is keyed by its path. Any other may be an alias, so it is keyed by its last name
and by its package; a `tsconfig.json`, `package.json` or import map leads from there to its files.
"""

import posixpath
import re
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

from lspgate.api.grammars import grammar_of
from lspgate.api.syntax import parse
from lspgate_changes.impact.dialect import ANY, SOME_OF, UNKNOWN, Dialect, Imports
from lspgate_changes.impact.interfaces import WORD, Declaration, Interface, Visible

if TYPE_CHECKING:
    from ast_grep_py import SgNode

_GAP = r"(?:\s|/\*(?:[^*]|\*(?!/))*\*/|//[^\n]*\n)*"
_SPECIFIER = re.compile(
    rf"""\b(?:from|import|require){_GAP}(?:\({_GAP})?["'`]([^"'`\n]+)""", re.DOTALL
)
_NAMED = re.compile(
    r"""\b(?:import|export)\s+(?:type\s+)?\{([\w$\s,]*)\}\s*from\s*["']([^"'\n]+)"""
)
_REFERENCE = re.compile(r"""///\s*<reference\s+(\w+)\s*=\s*["']([^"']+)|@jsxImportSource\s+(\S+)""")
_ATTRIBUTE = re.compile(r"""(?:@(?:ts|ts-self|deno)-types|\ssrc)\s*=\s*["']([^"'\n]+)""")
_NO_CODE = re.compile(
    r"""/\*.*?\*/|//[^\n]*|`(?:\\.|[^`\\])*`|"(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*'""", re.DOTALL
)
_MODULE = re.compile(r"(?:^|;[ \t]*)(?:export\b|import\b(?!\s*\())", re.MULTILINE)
_COMMON_JS = re.compile(r"\brequire\s*\(|\bexports\b")
_AMBIENT = re.compile(r"\bdeclare\s+(?:global|module)\b|\bexport\s+as\s+namespace\b")
_PATHS = re.compile(r'"paths"\s*:\s*\{([^}]*)')
_ENTRIES = re.compile(r'"(?:\.{0,2}/)?([^"\s]*\.[cm]?[jt]sx?|\./[^"\s]*)"')
_ENTRY = re.compile(r'"([^"]*)"\s*:\s*"([^"]*)"')
_REGISTRY = re.compile(r"^(?:jsr|npm):/?(@?[^@]+)(?:@[^/]*)?")
_COMPONENTS = (".vue", ".svelte", ".astro")
_ROUTE = "$types"
"""SvelteKit gives each `+` file types from those around it, by this module or with no import."""
_BARE = "bare"
_NO_PACKAGE = ("@/", "~", "#", "$")
_FUNCTIONS = (
    *("function_declaration", "generator_function_declaration", "function_expression"),
    *("arrow_function", "method_definition"),
)
_WANTED: dict[str, Any] = {"any": [{"kind": kind} for kind in ("ERROR", "comment", *_FUNCTIONS)]}


class TypeScript(Dialect):
    imports_by_name = True

    def reads(self, path: str) -> bool:
        return path.endswith((".json", ".jsonc"))

    def imports(self, path: str, text: str) -> Imports:
        if self.reads(path):
            return _manifest(path, text)
        references, folder = _REFERENCE.findall(text), posixpath.dirname(path)
        whole = _SPECIFIER.findall(_NAMED.sub("'", text))
        whole += [f"./{to}" if kind == "path" else to or jsx for kind, to, jsx in references]
        if path.endswith(_COMPONENTS) or "-types" in text:
            whole += _ATTRIBUTE.findall(text)
        needs = {_ROUTE} if _is_route(path) or _ROUTE in text else set()
        libraries = {f"reference:{reference}" for reference in references}
        for names, specifier in (*_NAMED.findall(text), *((None, name) for name in whole)):
            if re.match(r"\.\.?(/|$)", specifier):
                key = _path_key(posixpath.normpath(posixpath.join(folder, specifier)))
            else:
                key = _stem(specifier)
                needs |= {_BARE, *_package_keys(specifier)}
                libraries |= (
                    set() if specifier.startswith(_NO_PACKAGE) else {f"library:{specifier}"}
                )
            needs.add(key if names is None else SOME_OF + key)
            needs |= {f"{key}.{name}" for name in WORD.findall(names or "")}
        return Imports(needs | libraries, (), _is_global(path, text), libraries)

    def keys(self, path: str) -> Iterable[str]:
        folder = posixpath.dirname(path) or "."
        own = [path, folder] if _stem(path) in ("index", "package") else [path]
        keys = [key for name in own for key in (_path_key(name), _stem(name))]
        return [*keys, _ROUTE] if _is_route(path) and not path.endswith(_COMPONENTS) else keys

    def interface(self, path: str, text: str) -> Interface | None:
        """Without comments, and without the bodies of functions that declare what they return.

        In JavaScript both can declare types.
        """
        grammar = grammar_of(path)
        if grammar not in ("typescript", "tsx"):
            return None
        root, hidden = parse(text, grammar), []
        for node in root.find_all(**_WANTED):
            if node.kind() == "ERROR":
                return None
            if node.kind() == "comment":
                if not re.search(r"^///|@ts-|@jsx", node.text()):
                    hidden.append((node, ""))
            elif node.field("return_type") and (body := node.field("body")):
                hidden.append((body, "{}"))
        visible = Visible(text, hidden)
        statements = ((node, visible.of(node)) for node in root.children())
        declared = [each for node, seen in statements if seen for each in _declared(node, seen)]
        # An import in a body declares nothing here, but may bring a library into the project.
        modules = sorted(set(_SPECIFIER.findall(text)))
        return [*declared, *(Declaration((f"'{module}",), "", False) for module in modules)]


def _declared(node: "SgNode", text: str) -> list[Declaration]:
    is_exported = node.kind() == "export_statement"
    inner, source = node.field("declaration") or node, node.field("source")
    if listed := re.fullmatch(r"(?:import|export)( type)? ?\{([\w$\s,]+)\}[^{]*", text):
        origin = f"{listed[1] or ''} {source.text() if source else ''}"
        entries = [words for entry in listed[2].split(",") if (words := entry.split())]
        return [Declaration((w[-1],), f"{' '.join(w)}{origin}", is_exported) for w in entries]
    if node.kind() == "import_statement":
        clause = text.rpartition("from")[0].removeprefix("import")
        return [Declaration(tuple(WORD.findall(clause)), text, False)]
    declarators = [child for child in inner.children() if child.kind() == "variable_declarator"]
    targets = [each.field("name") for each in declarators or [inner]]
    names = [target.text() for target in targets if target and "identifier" in target.kind()]
    if len(names) < len(targets):
        return [Declaration((), text)]
    names += ["default"] if re.search(r"\bexport\s+default\b", text) else []
    return [Declaration(tuple(names), text, is_exported)]


def _manifest(path: str, text: str) -> Imports:
    is_kit = path.endswith(".svelte-kit/tsconfig.json")  # Its `rootDirs` serve only the routes.
    if ('"rootDirs"' in text and not is_kit) or '"moduleSuffixes"' in text:
        return UNKNOWN
    if posixpath.basename(path) == "package.json":
        names = [*re.findall(r'"name"\s*:\s*"([^"]+)"', text), "#"]
        return Imports(_target_keys(["index", *_ENTRIES.findall(text)]), _names(names))
    if _stem(path) in ("deno", "jsr") or re.search(r'"(imports|scopes)"\s*:\s*\{', text):
        return _import_map(text)
    if '"compilerOptions"' not in text and '"extends"' not in text:
        return Imports()
    strings = re.findall(r'"([^"]*)"(\s*:)?', "".join(_PATHS.findall(text)))
    targets = [name for name, colon in strings if not colon]
    aliases = [name for name, colon in strings if colon]
    return Imports(_target_keys(targets), _names(aliases), configures='"compilerOptions"' in text)


def _import_map(text: str) -> Imports:
    """Deno's aliases, and the name by which the other members of a workspace import its exports."""
    entries = _ENTRY.findall(text)
    aliases = _ENTRY.findall(re.sub(r'"exports"\s*:\s*\{[^}]*', "", text))
    if any(re.match(r"\.{0,2}/", alias) and alias != target for alias, target in aliases):
        return UNKNOWN
    needs = _target_keys(target for _, target in entries if not target.endswith("/"))
    needs |= {key for _, to in entries if _REGISTRY.match(to) for key in _package_keys(to)}
    names = (target if alias == "name" else alias.rstrip("/") for alias, target in entries)
    return Imports(needs, _names(names))


def _is_route(path: str) -> bool:
    return posixpath.basename(path).startswith("+")


def _target_keys(targets: Iterable[str]) -> set[str]:
    """A bare `*` stands for the importer's own last name, by which it is keyed already."""
    return {ANY if "*" in stem else stem for stem in map(_stem, targets) if stem != "*"}


def _names(aliases: Iterable[str]) -> set[str]:
    keys = (_package_keys(alias.removesuffix("/*"))[-1] for alias in aliases)
    return {_BARE if "*" in key else key for key in keys}


def _package_keys(specifier: str) -> list[str]:
    specifier = _REGISTRY.sub(r"\1", specifier)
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
    code = text if path.endswith(_COMPONENTS) else _NO_CODE.sub("", text)
    if _AMBIENT.search(code):
        return True
    if extension not in ("ts", "tsx", "js", "jsx") and ".d." not in path:
        return False
    is_module = _MODULE.search(code) or (extension.startswith("js") and _COMMON_JS.search(code))
    return not is_module and bool(code.strip())
