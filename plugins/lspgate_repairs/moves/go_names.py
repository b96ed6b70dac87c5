"""A Go package that is named after its folder takes the name of its new folder."""

import posixpath
import re
from collections.abc import Mapping
from typing import TYPE_CHECKING, NamedTuple

from lspgate.api import SourceFile
from lspgate.api.syntax import parse
from lspgate_repairs.moves.relocation import Relocation

if TYPE_CHECKING:
    from ast_grep_py import SgNode

_UNFIT = re.compile(
    r"v\d+|_|main|init|break|case|chan|const|continue|default|defer|else|fallthrough|for|func|go"
    r"|goto|if|import|interface|map|package|range|return|select|struct|switch|type|var"
)
_NAMES = ("identifier", "package_identifier", "type_identifier")


class NewName(NamedTuple):
    old: str
    new: str


async def rename_package(work: Relocation, folder: str, destination: str) -> NewName | None:
    """Change its `package` lines, with those of its external tests and its comment."""
    old, new = posixpath.basename(folder), posixpath.basename(destination)
    files = await work.holding([old], _sources_in(work, folder))
    clauses = [
        (file, name)
        for file in files.values()
        if (name := parse(file.text, "go").find(kind="package_identifier"))
        and name.text() in (old, f"{old}_test")
    ]
    if old in (new, "main") or not any(name.text() == old for _, name in clauses):
        return None
    if not new.isidentifier() or _UNFIT.fullmatch(new):
        work.notes.append(f"The package keeps its name, `{old}`, since `{new}` cannot be one.")
        return None
    for file, name in clauses:
        start = name.range().start.index
        comments = re.finditer(rf"(?m)^(?:// ?|/\*\s*)?Package (?={old}\b)", file.text[:start])
        for at in (*(comment.end() for comment in comments), start):
            work.edit(file, at, at + len(old), new)
    return NewName(old, new)


async def requalify(
    work: Relocation, path: str, file: SourceFile, names: Mapping[str, NewName]
) -> dict[str, str]:
    """Respell an importer's uses. Returns the imports that must keep their name as an alias."""
    tree, aliases = parse(file.text, "go"), {}
    specs = [spec for spec in tree.find_all(kind="import_spec") if not spec.field("name")]
    imports = [spec.text()[1:-1] for spec in specs]
    taken = {posixpath.basename(each) for each in imports}
    for imported in (each for each in imports if each in names):
        old, new = names[imported]
        uses = _named(tree, old)
        # What another file of its package declares is in this one's scope too.
        siblings = await work.holding([new], _sources_in(work, posixpath.dirname(path)))
        trees = (parse(each.text, "go") for each in siblings.values())
        is_taken = new in taken or _named(tree, new) or any(_named(each, new) for each in trees)
        if is_taken or not all(map(_qualifies, uses)):
            aliases[imported] = old
            continue
        taken.add(new)
        for use in uses:
            work.edit(file, use.range().start.index, use.range().end.index, new)
    return aliases


def _sources_in(work: Relocation, folder: str) -> list[str]:
    return [p for p in work.files if p.endswith(".go") and posixpath.dirname(p) == folder]


def _named(tree: "SgNode", word: str) -> list["SgNode"]:
    """Where a name is declared or used, but for fields and the file's own `package` line."""
    kinds = [{"kind": kind} for kind in _NAMES]
    rule = {"any": kinds, "regex": f"^{word}$", "not": {"inside": {"kind": "package_clause"}}}
    return tree.find_all({"rule": rule})  # type: ignore[call-overload,no-any-return]


def _qualifies(name: "SgNode") -> bool:
    """A variable that hides the package is declared somewhere, and there it qualifies nothing."""
    parent = name.parent()
    return (
        parent is not None
        and name in (parent.field("operand"), parent.field("package"))
        and (parent.kind() in ("selector_expression", "qualified_type"))
    )
