"""What rust-analyzer leaves out of a module's move, and what it gets wrong."""

import posixpath
import re
from contextlib import suppress

from lspgate.api import Call, Failure, SourceFile
from lspgate.api.syntax import context_at, nodes_at, parse
from lspgate_repairs.edits import Edit
from lspgate_repairs.moves.relocation import Relocation
from lspgate_repairs.proposals import WorkspaceEdit
from lspgate_repairs.staging import read


async def review(work: Relocation, is_followed: bool) -> None:
    """A move that the server does not follow is whole only if no `mod` declares what moves."""
    old, new = (re.sub(r"(/mod)?\.rs$", "", path) for path in work.moves[0])
    name, folder = posixpath.basename(old), posixpath.dirname(old)
    if is_followed:
        work.old_names.append(f"{name}::")
        await spare_variables(work.call, work.change)
        return
    parents = [p for p in work.files if p == f"{folder}.rs" or posixpath.dirname(p) == folder]
    declares = re.compile(rf"\bmod\s+(r#)?{re.escape(name)}\s*;")
    for path, file in (await work.holding([name], parents)).items() if old != new else ():
        if path.endswith(".rs") and declares.search(file.text):
            work.gaps.append(
                f"rust-analyzer only renames a module within its folder. The `mod {name}` in "
                f"{path} and each `{name}::` path would have to be changed by hand."
            )


async def spare_variables(call: Call, change: WorkspaceEdit) -> None:
    """In code that `cfg` turns off, it takes a variable for the module of the same name."""
    for path, edits in change.edits.items():
        with suppress(Failure):
            edits[:] = _on_modules(await read(call, path), edits) if path.endswith(".rs") else edits


def _on_modules(file: SourceFile, edits: list[Edit]) -> list[Edit]:
    text = "\n".join(file.lines)
    root, kept = parse(text, "rust"), []
    for edit in edits:
        at = file.offset(*file.from_lsp(edit.to_lsp()["range"]["start"]))
        is_path = re.search(r"(\bmod\s+|::)$", text[max(at - 80, 0) : at])
        is_path = is_path or re.compile(r"[\w#]*\s*::").match(text, at)
        is_used = any(node.kind() == "use_declaration" for node in nodes_at(root, at))
        if is_path or is_used or context_at(root, at) != "code":
            kept.append(edit)
    return kept
