"""Python's imports and interfaces."""

import re
import sys
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import pairwise
from typing import TYPE_CHECKING, Any

from lspgate.api.syntax import parse
from lspgate_changes.impact.dialect import SOME_OF, Arrival, Dialect, Imports
from lspgate_changes.impact.interfaces import WORD, Declaration, Interface, Visible

if TYPE_CHECKING:
    from ast_grep_py import SgNode

# Matched anywhere, also in strings and comments, since `try: import a` is an import too.
_IMPORT = re.compile(
    r"(?:\bfrom\b[ \t]*(?P<module>[\w. \t]*?)[ \t]*)?\bimport\b"
    r"(?:[ \t]*\((?P<listed>(?:[^)#]|#.*\n)*)\)|(?P<names>[\w.,* \t]*))"
)
_DYNAMIC = re.compile(r"""(?:import_module|__import__)\s*\(\s*(?:name\s*=\s*)?["']([\w.]+)""")
_NAME = re.compile(r"(?:^|,)\s*(\w+(?:\s*\.\s*\w+)*)")
_ALIAS = re.compile(r"\b(\w+)\s+as\s+(\w+)")
_DOTTED = re.compile(r"(?<![\w.])\w+(?:\.\w+)+")
_EXISTS = "?"
"""Begins a key that only a module's coming or going answers to."""

_TARGETS = ["pattern_list", "tuple_pattern", "list_pattern", "list_splat_pattern"]
_BINDERS = ["assignment", "augmented_assignment", "for_statement", "for_in_clause"]
# What a body can declare for the outside: an attribute, or a variable further out.
_DECLARING: dict[str, Any] = {
    "any": [
        {"kind": "global_statement"},
        {"kind": "nonlocal_statement"},
        {"kind": "ERROR"},
        {"kind": "attribute", "inside": {"any": [{"kind": k} for k in _BINDERS], "field": "left"}},
        {"kind": "attribute", "inside": {"any": [{"kind": k} for k in _TARGETS]}},
        {"kind": "attribute", "inside": {"kind": "as_pattern_target", "stopBy": "end"}},
    ]
}
_DOCSTRING: dict[str, Any] = {
    "kind": "string",
    "inside": {"kind": "expression_statement", "not": {"has": {"nthChild": 2}}},
    "not": {"has": {"kind": "interpolation"}},
}
_KINDS = [{"kind": kind} for kind in ("comment", "function_definition", "yield")]
_WANTED: dict[str, Any] = {"any": [*_KINDS, _DOCSTRING, _DECLARING]}
_GUARD = re.compile(r"(\w+\.)?TYPE_CHECKING|__name__ == .__main__.")
_STUB = re.compile(r"""pass\b|raise\b|\.\.\.|[rRuU]?["']""")


class Python(Dialect):
    imports_by_name = True

    def imports(self, path: str, text: str) -> Imports:
        text = re.sub(r"\\\r?\n", " ", text)
        package = _parts(path.rpartition("/")[0])
        modules = [name.strip(".").split(".") for name in _DYNAMIC.findall(text)]
        sources, bound = set(), dict[str, str]()
        starred = package[-1:] if "__init__." in path else []
        for line in re.finditer(r"^.*\bimport\b", text, re.MULTILINE) if "import" in text else ():
            for found in _statements(text, line.start(), line.end()):
                listed = re.sub(r"#.*", "", found["listed"] or found["names"] or "")
                names = [re.sub(r"\s", "", name).split(".") for name in _NAME.findall(listed)]
                bound |= {alias: name for name, alias in _ALIAS.findall(listed)}
                bound |= {name[0]: name[0] for name in names if name[0] not in bound}
                if found["module"] is None:
                    modules += [name[: n + 1] for name in names for n in range(len(name))]
                    continue
                module = re.sub(r"\s", "", found["module"])
                dots = len(module) - len(module.lstrip("."))
                base = package[: max(len(package) - dots + 1, 0)] if dots else []
                base += filter(None, module.split("."))
                modules += [base] if "*" in listed else [base + name for name in names]
                starred += base[-1:] if "*" in listed else []
                sources.add(SOME_OF + ".".join(base))
        needs = sources | {".".join(module) for module in modules}
        needs |= {_EXISTS + ".".join(m[:n]) for m in modules for n in range(1, len(m))}
        needs |= _submodules(text, bound, starred)
        return Imports(needs, is_global=_parts(path)[-1:] in (["__builtins__"], ["builtins"]))

    def keys(self, path: str) -> Iterable[str]:
        """Any folder may be on the search path, so each end of its dotted path is a name."""
        parts = _parts(path)
        return [".".join(parts[n:]) for n in range(len(parts))] or [""]

    def arrival_keys(self, arrival: Arrival) -> Iterable[str] | None:
        folder, _, name = arrival.path.rpartition("/")
        stem, _, extension = name.partition(".")
        is_module = extension in ("py", "pyi", "so", "pyd") or extension.endswith((".so", ".pyd"))
        repackages = (is_module and stem == "__init__") or name == "py.typed"
        shadows = is_module and stem in sys.stdlib_module_names and folder in ("", "src")
        if shadows or (repackages and folder not in arrival.new_folders):
            return None
        marks = ("", _EXISTS)
        paths = [*arrival.new_folders, *([f"{folder}/{stem}.py"] if is_module else [])]
        return [mark + key for path in paths for key in self.keys(path) for mark in marks]

    def arrival_word(self, path: str) -> tuple[str, str] | None:
        """`import a` may be followed by `a.b`, and `__all__` may name a submodule."""
        parts = _parts(path)
        is_submodule = path.endswith((".py", ".pyi")) and len(parts) > 1
        return ("/".join([*parts[:-1], "__init__.py"]), parts[-1]) if is_submodule else None

    def interface(self, path: str, text: str) -> Interface | None:
        """Without comments, docstrings and the bodies of functions that declare their result."""
        root, hidden, functions, marks = parse(text, "python"), [], [], []
        for node in root.find_all(**_WANTED):
            kind = node.kind()
            if kind == "ERROR":
                return None
            if kind == "function_definition":
                functions.append(node)
            elif kind == "string":
                hidden.append((node, '""'))
            elif kind != "comment":
                marks.append((node.range().start.index, kind))
            elif not re.match(r"#\s*(type|pyright|ty|mypy):", node.text()):
                hidden.append((node, ""))
        for function in functions:
            if function.field("return_type") and (body := function.field("body")):
                span = body.range()
                inside = {kind for at, kind in marks if span.start.index <= at < span.end.index}
                # A checker also sees whether it is a generator, and whether it is a stub.
                if inside <= {"yield"}:
                    steps = (n for n in body.children() if n.kind() != "comment")
                    if not all(_STUB.match(step.text()) for step in steps):
                        hidden.append((body, f"<{len(inside)}>"))
        visible, is_package = Visible(text, hidden), "__init__." in path
        return [
            declaration._replace(text=f"{condition} {declaration.text}")
            for condition, node in _top_level(root)
            if (seen := visible.of(node))
            for declaration in _declared(node, seen, is_package)
        ]


def _top_level(root: "SgNode") -> Iterator[tuple[str, "SgNode"]]:
    """A module's statements. Those under a usual guard count singly, with its condition."""
    for node in root.children():
        condition, block = node.field("condition"), node.field("consequence")
        test = condition.text() if condition and not node.field("alternative") else ""
        if block and _GUARD.fullmatch(test):
            yield from ((test, inner) for inner in block.children())
        else:
            yield "", node


def _declared(node: "SgNode", text: str, is_package: bool) -> list[Declaration]:
    kind, inner = node.kind(), node.field("definition") or node
    if kind in ("import_statement", "import_from_statement") and "*" not in text:
        module = "".join(each.text() for each in node.field_children("module_name"))
        # In a package, importing from a submodule binds that too.
        extra = WORD.findall(module) if is_package else []
        names = (each.text() for each in node.field_children("name"))
        return [Declaration((*WORD.findall(name), *extra), f"{module} {name}") for name in names]
    if kind == "expression_statement":
        inner = node.children()[0]
        if inner.kind() == "string":
            return []
        is_plain = inner.kind() == "assignment" and len(inner.find_all(kind="assignment")) == 1
        target = inner.field("left") if is_plain and ":=" not in text else None
    else:
        target = inner.field("name") if inner.kind().endswith("_definition") else None
    name = target.text() if target and target.kind() == "identifier" else "__"
    # A module's dunder names, such as `__all__`, speak of all of it.
    is_simple = not name.startswith("__") and not re.search(r"\bglobal\b", text)
    return [Declaration((name,) if is_simple else (), text)]


def _submodules(text: str, bound: Mapping[str, str], starred: Sequence[str]) -> set[str]:
    """After `import a`, `a.b.f` is at hand if anything that `a` loads has imported from `a.b`.

    `bound` has each imported name's own. Those of `starred` packages need no prefix.
    """
    needs = set()
    for dotted in set(_DOTTED.findall(text)) if bound or starred else ():
        head, *rest = dotted.split(".")
        needs |= {f"{package}.{head}" for package in starred}
        if head in bound:
            needs |= {f"{a}.{b}" for a, b in pairwise([bound[head], *rest])}
    return needs


def _statements(text: str, start: int, end: int) -> Iterable[re.Match[str]]:
    """The import statements that begin in this stretch of a line."""
    while (found := _IMPORT.search(text, start)) and found.start() < end:
        yield found
        start = found.end()


def _parts(path: str) -> list[str]:
    """A module's or a folder's dotted name from the root."""
    parts = re.sub(r"\.pyi?$", "", path).replace("-stubs/", "/").split("/")
    return [part for part in parts if part and part != "__init__"]
