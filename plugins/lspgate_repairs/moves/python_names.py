"""What the names in a Python file are bound to, as far as imports need that."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from ast_grep_py import SgNode

Span = tuple[int, int]

IMPORTS = ("import_statement", "import_from_statement")
_FUNCTIONS = ("function_definition", "lambda")
_COMPREHENSIONS = (
    *("list_comprehension", "set_comprehension", "dictionary_comprehension"),
    "generator_expression",
)
_BIND_EACH = (
    *("parameters", "lambda_parameters", "typed_parameter", "as_pattern_target"),
    *("list_splat_pattern", "dictionary_splat_pattern", "pattern_list", "tuple_pattern"),
    "list_pattern",
)
_BIND_ONE = {
    **dict.fromkeys(("assignment", "augmented_assignment", "for_statement"), "left"),
    **dict.fromkeys(("default_parameter", "typed_default_parameter", "named_expression"), "name"),
    **dict.fromkeys(("function_definition", "class_definition"), "name"),
    "for_in_clause": "left",
}
_NO_VARIABLE = {"attribute": "attribute", "keyword_argument": "name"}
_MODULE: Span = (-1, -1)


def span(node: "SgNode") -> Span:
    return node.range().start.index, node.range().end.index


@dataclass(frozen=True)
class Item:
    """One of the names that an import statement lists."""

    node: "SgNode"
    names: list[str]
    alias: str | None

    @property
    def local(self) -> str:
        return self.alias or self.names[0]


def dotted(node: "SgNode") -> list[str]:
    return re.findall(r"\w+", node.text())


def items_of(statement: "SgNode") -> list[Item]:
    found = []
    for node in statement.field_children("name"):
        name, alias = node.field("name"), node.field("alias")
        if node.kind() == "aliased_import" and name and alias:
            found.append(Item(node, dotted(name), alias.text()))
        elif names := dotted(node):
            found.append(Item(node, names, None))
    return found


@dataclass
class Variable:
    """One name in one scope."""

    imports: list["SgNode"] = field(default_factory=list)
    """The statements that bind it."""
    is_assigned: bool = False
    """Something else binds it too."""
    uses: list["SgNode"] = field(default_factory=list)


def variables(root: "SgNode", name: str) -> dict[Span, Variable]:
    """By the span of their scope."""
    found: dict[Span, Variable] = {}
    uses, seen = [], set()
    for node in root.find_all(kind="identifier", regex=f"^{name}$"):
        parent = node.parent() or root
        statement = next((each for each in node.ancestors() if each.kind() in IMPORTS), None)
        if statement is not None:
            if span(statement) not in seen and name in [i.local for i in items_of(statement)]:
                seen.add(span(statement))
                found.setdefault(_home(statement), Variable()).imports.append(statement)
        elif parent.kind() in ("global_statement", "nonlocal_statement"):
            found.setdefault(_MODULE, Variable()).is_assigned = True
        elif parent.kind() in _BIND_EACH or _is_field(node, _BIND_ONE):
            found.setdefault(_home(node), Variable()).is_assigned = True
        elif not _is_field(node, _NO_VARIABLE) and not (
            parent.kind() == "dotted_name" and node.prev()
        ):
            uses.append(node)
    for node in uses:
        # A class looks further where it has not yet bound a name, as in `cart: cart.Cart`.
        scopes = [
            span(scope)
            for scope in _visible(node)
            if span(scope) in found
            if scope.kind() != "class_definition" or found[span(scope)].imports
        ]
        found.setdefault([*scopes, _MODULE][0], Variable()).uses.append(node)
    return found


def variable_of(root: "SgNode", statement: "SgNode", name: str) -> Variable:
    return variables(root, name)[_home(statement)]


def global_variable(root: "SgNode", name: str) -> Variable:
    return variables(root, name).get(_MODULE, Variable())


def is_global(statement: "SgNode") -> bool:
    return _home(statement) == _MODULE


def chain(use: "SgNode") -> list["SgNode"]:
    """A name and the attributes that follow it, as in `shop.cart.total`."""
    nodes, node = [use], use
    while (parent := node.parent()) and parent.kind() == "attribute":
        nodes += filter(None, [parent.field("attribute")])
        node = parent
    if parent and parent.kind() == "dotted_name":
        return [child for child in parent.children() if child.is_named()]
    return nodes


def _is_field(node: "SgNode", fields: dict[str, str]) -> bool:
    parent = node.parent()
    held = parent.field(fields[parent.kind()]) if parent and parent.kind() in fields else None
    return held is not None and span(held) == span(node)


def _home(binder: "SgNode") -> Span:
    """The scope in which it binds."""
    is_name = _is_field(binder, {"function_definition": "name", "class_definition": "name"})
    for scope in binder.ancestors()[is_name:]:
        if scope.kind() in (*_FUNCTIONS, *_COMPREHENSIONS, "class_definition"):
            return span(scope)
    return _MODULE


def _visible(use: "SgNode") -> Iterator["SgNode"]:
    """The scopes in which a name is sought. Defaults, annotations and bases lie outside."""

    def is_in(part: "SgNode | None") -> bool:
        return part is not None and span(part)[0] <= span(use)[0] < span(part)[1]

    is_nearest = True
    for scope in use.ancestors():
        if scope.kind() in _COMPREHENSIONS:
            loop = next((c for c in scope.children() if c.kind() == "for_in_clause"), None)
            is_inside = not (loop and is_in(loop.field("right")))
        elif scope.kind() in _FUNCTIONS or (is_nearest and scope.kind() == "class_definition"):
            is_inside = is_in(scope.field("body"))
        else:
            continue
        if is_inside:
            is_nearest = False
            yield scope
