"""Which mentions of a name cannot mean a Rust function, by their syntax alone."""

import re

from lspgate.api import Call, Location, SourceFile
from lspgate_lsp.tools.search.syntax import nodes_of
from lspgate_projects.reading import read_all


async def is_associated(call: Call, declared: Location) -> bool:
    """Whether it is a function of an `impl` or a trait."""
    paths = [call.locate(declared.file)] if declared.file.endswith(".rs") else []
    for file in (await read_all(call, paths)).values():
        kinds = [node.kind() for node in nodes_of(file, declared)]
        is_function = kinds[1:2] in (["function_item"], ["function_signature_item"])
        return is_function and kinds[3:4] in (["impl_item"], ["trait_item"])
    return False


def is_value(file: SourceFile, at: Location, word: str) -> bool:
    """A field or a variable. Such a function stands only as `Type::f`, `value.f()` or `fn f`."""
    line, nodes = at.source_line or "", nodes_of(file, at)
    before, after = line[: at.character - 1].rstrip(), line[at.character - 1 + len(word) :]
    is_called = before.endswith(".") and re.match(r"\s*(\(|::|$)", after)
    is_in_macro = any(node.kind() == "token_tree" for node in nodes) and not before.endswith(".")
    return not (before.endswith(("::", "fn")) or is_called or is_in_macro)
