"""Where Python uses a name without code that says so: in strings, and in its protocols."""

import re
from collections.abc import Sequence
from importlib import import_module
from typing import TYPE_CHECKING

from lspgate_lsp.tools.search.uses import Search

if TYPE_CHECKING:
    from ast_grep_py import SgNode

_PROTOCOLS = ("collections.abc", "importlib.abc", "io", "asyncio.protocols")
_BY_STRING = re.compile(r"attr\w*\(|patch|mock|fixture|__slots__")
_FILE_NAME = re.compile(r"\w+\.(?:py|txt|json|html|toml|md|cfg|ini|ya?ml|csv|log)")


def is_hook(search: Search) -> bool:
    """Whether it is a method of a protocol that Python's classes meet without inheriting it.

    A plain word such as `close` counts only if nothing else calls it.
    """
    word, is_used = search.word, search.found.keys() - search.declarations
    classes = (each for name in _PROTOCOLS for each in vars(import_module(name)).values())
    is_known = any(isinstance(each, type) and word in vars(each) for each in classes)
    is_hook = word.endswith("__") or (is_known and ("_" in word or not is_used))
    return is_hook and bool(search.anchors[0].declared.container)


def meaning_of_string(nodes: Sequence["SgNode"]) -> str:
    """Of a string such as `"shop.cart.total"`, or that of `getattr(cart, "total")`."""
    text = nodes[0].text()
    statement = next((n.text() for n in nodes if n.kind().endswith("statement")), "")
    plain = "expected" if re.match(r"(self\.)?assert", statement) else "string"
    if not re.fullmatch(r"[\w.:]+", text):
        return plain
    if statement.startswith("__all__"):
        return "export"
    is_listed = any(node.kind() in ("list", "tuple", "set") for node in nodes[2:3])
    is_path = not text.isidentifier() and not _FILE_NAME.fullmatch(text)
    return "lookup" if is_listed or is_path or _BY_STRING.search(statement[:500]) else plain
