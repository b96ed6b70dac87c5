"""SURFACE-001: a forbidden name as an import or a dependency."""

import re
from collections.abc import Iterator, Sequence

from lspgate.api.grammars import JAVASCRIPT
from lspgate_rules.canary.catalog import SURFACE
from lspgate_rules.canary.manifests import Reader, reader_for
from lspgate_rules.document import Document
from lspgate_rules.linear import regex
from lspgate_rules.model import Hit

_DOTTED = [regex(r"^[ \t]*(?:import|using)[ \t]+(?:static[ \t]+)?([\w.]+)")]
_SCRIPT = [
    regex(r"""\b(?:from|import)\s*["']([^"'\n]+)"""),
    regex(r"""(?:^|[^.\w$])(?:import|require)\s*\(\s*["'`]([^"'`\n]+)"""),
]
_IMPORTS = {
    "python": [
        regex(r"\bfrom[ \t]+(\w[\w.]*)[ \t]+import\b"),
        regex(r"(?:^|[;:])[ \t]*import[ \t]+([\w., \t]+)"),
        regex(r"""\b(?:import_module|__import__)\(\s*["']([\w.]+)"""),
    ],
    "go": [regex(r'^(?:import)?[ \t(]*(?:[\w.]+[ \t]+)?"([^"\n]+)"')],
    "rust": [regex(r"\b(?:use|extern crate)\s+(?:::)?(\w+)")],
    "ruby": [regex(r"""\brequire[ (]+["']([^"'\n]+)""")],
    **dict.fromkeys(JAVASCRIPT, _SCRIPT),
    **dict.fromkeys(("java", "kotlin", "scala", "csharp", "swift"), _DOTTED),
}
"""Group 1 holds what is imported."""

_MODULE = re.compile(r"(?:^|,)\s*([^\s,]+)")
_EXACT = {"package.json", "package-lock.json", "npm-shrinkwrap.json", "yarn.lock", "bun.lock"}
_EXACT |= {"pnpm-lock.yaml", "go.mod", "Gemfile", "Gemfile.lock"}
"""In these files, as in their registries, `a-b` and `a_b` are different packages."""


def find(document: Document, forbidden: Sequence[str]) -> Iterator[Hit]:
    folded = _fold(document.text) if forbidden else ""
    suspects = [name for name in forbidden if name and _fold(name) in folded]
    if not suspects:
        return
    if reader := reader_for(document):
        yield from _dependencies(document, reader, suspects)
    else:
        yield from _imports(document, suspects)


def _imports(document: Document, forbidden: Sequence[str]) -> Iterator[Hit]:
    for expression in _IMPORTS.get(document.grammar or "", ()):
        for statement in expression.finditer(document.text):
            for module in _MODULE.finditer(statement[1]):
                start = statement.start(1) + module.start(1)
                name = next((n for n in forbidden if _is_within(module[1], n, document)), None)
                if name and _is_import(document, statement, start):
                    message = f"`{name}` is forbidden in this project. Remove the import."
                    yield SURFACE.hit(start, start + len(module[1]), message)


def _is_within(module: str, package: str, document: Document) -> bool:
    if document.grammar in ("python", "rust"):
        module, package = module.lower(), package.lower().replace("-", "_")
    separator = "/" if document.grammar in (*JAVASCRIPT, "go", "ruby") else "."
    return f"{module}{separator}".startswith(f"{package}{separator}")


def _is_import(document: Document, statement: re.Match[str], module: int) -> bool:
    if document.grammar == "go":
        return any(node.kind() == "import_spec" for node in document.nodes_at(module))
    keyword = next(index for index, letter in enumerate(statement[0]) if letter.isidentifier())
    return document.context(statement.start() + keyword) == "code"


def _dependencies(document: Document, read: Reader, forbidden: Sequence[str]) -> Iterator[Hit]:
    fold = str if document.basename in _EXACT else _fold
    try:
        declared = {fold(name): name for name in read(document.text)}
    except (ValueError, RecursionError):
        return  # Nothing can be installed from it either, and its own checker says so.
    locked = "lock" in document.basename or "shrinkwrap" in document.basename
    way = "Remove what depends on it, then lock again." if locked else "Remove the dependency."
    for name in forbidden:
        if spelled := declared.get(fold(name)):
            start = _locate(document, spelled)
            message = f"`{name}` is forbidden in this project. {way}"
            yield SURFACE.hit(start, start + len(spelled), message)


def _locate(document: Document, name: str) -> int:
    """The parsers keep no positions, so take the mention that looks most like a declaration."""
    mentions = re.finditer(rf"(?<![\w-]){re.escape(name)}(?![\w-])", document.text)

    def looks(start: int) -> tuple[bool, bool]:
        declared = re.match(r"""["']\s*:|\s*[\[<>=~!@;]""", document.after(start + len(name)))
        return not re.search(r"#|^\s*//", document.before(start)), declared is not None

    return max((mention.start() for mention in mentions), key=looks, default=0)


def _fold(name: str) -> str:
    return name.lower().replace("_", "-").replace(".", "-")
