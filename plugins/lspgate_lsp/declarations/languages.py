"""For each grammar, the nodes that declare something."""

from collections.abc import Mapping
from dataclasses import dataclass, field

# After a dot, a name is declared only by an assignment or as a namespace.
ANY_SIGN = r"NAME(?![\w$])(?:(?<![\w$.]NAME)|\s*[:={.])"


@dataclass(frozen=True)
class Language:
    kinds: Mapping[str, str]
    """The kind of symbol that each kind of node declares."""
    name_fields: Mapping[str, str] = field(default_factory=dict)
    """The field that holds a node's name, where that is not `name`."""
    wrappers: tuple[str, ...] = ()
    """Parents that only add keywords or decorators."""
    attributes: tuple[str, ...] = ()
    """Siblings that belong to the declaration after them."""
    comments: tuple[str, ...] = ("comment",)
    functions: tuple[str, ...] = ()
    """Functions without a name of their own."""
    macros: tuple[str, ...] = ()
    overloads: bool = False
    """Functions of one name and other parameters are other symbols."""
    sign: str = ANY_SIGN
    """A pattern without which a text does not declare `NAME`, and need not be parsed."""


def _each(**nodes: str) -> dict[str, str]:
    return {node: kind for kind, names in nodes.items() for node in names.split()}


_PYTHON = Language(
    _each(
        function="function_definition",
        variable="assignment",
        type="type_alias_statement",
        **{"class": "class_definition"},
    ),
    {"assignment": "left", "type_alias_statement": "left"},
    ("decorated_definition", "expression_statement", "assignment"),
    functions=("lambda",),
    sign=r"(?:def|class|type)[\s\\]+NAME\b|NAME\s*:|NAME[\s)\]]*(?:,[\w\s,.*()\[\]]{0,400})?=",
)

_JAVASCRIPT = Language(
    _each(
        function="function_declaration generator_function_declaration",
        method="method_definition",
        variable="variable_declarator",
        field="field_definition",
        key="pair assignment_expression",
        **{"class": "class_declaration"},
    ),
    {"field_definition": "property", "pair": "key", "assignment_expression": "left"},
    ("export_statement", "lexical_declaration", "variable_declaration", "expression_statement"),
    ("decorator",),
    functions=("arrow_function", "function_expression", "generator_function", "class_static_block"),
)

_TYPESCRIPT = Language(
    {node: kind for node, kind in _JAVASCRIPT.kinds.items() if node != "field_definition"}
    | _each(
        function="function_signature",
        method="method_signature abstract_method_signature",
        field="public_field_definition property_signature",
        interface="interface_declaration",
        type="type_alias_declaration",
        enum="enum_declaration",
        enummember="enum_assignment",
        namespace="internal_module module",
        **{"class": "abstract_class_declaration"},
    ),
    _JAVASCRIPT.name_fields,
    (*_JAVASCRIPT.wrappers, "ambient_declaration"),
    _JAVASCRIPT.attributes,
    functions=_JAVASCRIPT.functions,
)

_GO = Language(
    _each(
        function="function_declaration",
        method="method_declaration method_elem",
        type="type_spec type_alias",
        constant="const_spec",
        variable="var_spec",
        field="field_declaration",
    ),
    wrappers=("type_declaration", "const_declaration", "var_declaration"),
    functions=("func_literal",),
)

_RUST = Language(
    _each(
        function="function_item function_signature_item macro_definition",
        struct="struct_item union_item",
        enum="enum_item",
        enummember="enum_variant",
        interface="trait_item",
        type="type_item associated_type",
        constant="const_item static_item",
        field="field_declaration",
        module="mod_item",
        impl="impl_item",
    ),
    {"impl_item": "type"},
    attributes=("attribute_item",),
    comments=("line_comment", "block_comment"),
    macros=("macro_invocation",),
)

_JAVA = Language(
    _each(
        method="method_declaration annotation_type_element_declaration",
        constructor="constructor_declaration compact_constructor_declaration",
        field="variable_declarator",
        interface="interface_declaration annotation_type_declaration",
        enum="enum_declaration",
        enummember="enum_constant",
        **{"class": "class_declaration record_declaration"},
    ),
    wrappers=("field_declaration", "constant_declaration"),
    comments=("line_comment", "block_comment"),
    functions=("lambda_expression", "static_initializer"),
    overloads=True,
)

LANGUAGES = {
    "python": _PYTHON,
    "javascript": _JAVASCRIPT,
    "typescript": _TYPESCRIPT,
    "tsx": _TYPESCRIPT,
    "go": _GO,
    "rust": _RUST,
    "java": _JAVA,
}
