"""Go's import paths and package names, after packages have moved."""

import posixpath
import re

from lspgate.api import SourceFile
from lspgate.api.syntax import parse
from lspgate_repairs.moves.go_names import NewName, rename_package, requalify
from lspgate_repairs.moves.relocation import Relocation

_MODULE = re.compile(r'^\s*module\s+"?([^\s"]+)', re.MULTILINE)
_SPEC = re.compile(r'[ \t]*(?:[\w.]+ +)?"([^"\n]*)"[ \t]*(?://.*)?')


async def rewrite(work: Relocation) -> None:
    sources = [path for path in work.files if path.endswith(".go")]
    modules = {
        posixpath.dirname(path): match[1]
        for path in work.files
        if posixpath.basename(path) == "go.mod"
        and (match := _MODULE.search((await work.read(path)).text))
    }
    renamed: dict[str, str] = {}
    names: dict[str, NewName] = {}
    moved_modules = {work.after(folder): name for folder, name in modules.items()}
    for old, new in (await _moved_packages(work, sources)).items():
        before, after = _import_path(old, modules), _import_path(new, moved_modules)
        if before and not after:
            work.gaps.append(f"{new} would be in no Go module.")
        elif before and after and before != after:
            renamed[before] = after
            if name := await rename_package(work, old, new):
                names[before] = name
    work.old_names += renamed
    for path, file in (await work.holding(renamed, sources)).items():
        _rewrite_imports(work, file, renamed, await requalify(work, path, file, names))


async def _moved_packages(work: Relocation, sources: list[str]) -> dict[str, str]:
    folders: dict[str, set[str]] = {}
    for path in sources:
        folders.setdefault(posixpath.dirname(path), set()).add(posixpath.dirname(work.after(path)))
    moved = {}
    for old, path in {posixpath.dirname(p): p for p in work.carried(".go")[::-1]}.items():
        if folders[old] == {old}:
            continue
        new = posixpath.dirname(work.after(path))
        if len(folders[old]) > 1 or new in folders:
            work.gaps.append(
                f"{path} would go into another Go package. Its `package` line and each use of "
                "its names would have to be changed by hand."
            )
            continue
        moved[old] = new
    return moved


def _import_path(folder: str, modules: dict[str, str]) -> str | None:
    above = [root for root in modules if f"{folder}/".startswith(f"{root}/".lstrip("/"))]
    if not above:
        return None
    root = max(above, key=len)
    return f"{modules[root]}/{folder[len(root) :].lstrip('/')}".rstrip("/")


def _rewrite_imports(
    work: Relocation, file: SourceFile, renamed: dict[str, str], aliases: dict[str, str]
) -> None:
    tree = parse(file.text, "go")

    def spelled(path: str, quote: str = '"') -> str:
        return f"{aliases.get(path, '')} {quote}{renamed.get(path, path)}{quote}".lstrip()

    for block in tree.find_all(kind="import_spec_list"):
        start = block.range().start.index
        for group in re.finditer(r"(?<=\n)(?:[ \t]*[\w.\"][^\n]*\n)+", block.text()):
            lines = [_SPEC.fullmatch(line) for line in group[0].splitlines()]
            specs = [(line[1], line[0]) for line in lines if line]
            # gofmt keeps each run of imports sorted.
            if all(lines) and specs == sorted(specs) and any(p in renamed for p, _ in specs):
                respelled = [
                    (renamed.get(path, path), line.replace(f'"{path}"', spelled(path)))
                    for path, line in specs
                ]
                whole = "".join(f"{line}\n" for _, line in sorted(respelled))
                work.edit(file, start + group.start(), start + group.end(), whole)
    for spec in tree.find_all(kind="import_spec"):
        if literal := spec.field("path"):
            span, text = literal.range(), literal.text()
            work.edit(file, span.start.index, span.end.index, spelled(text[1:-1], text[0]))
