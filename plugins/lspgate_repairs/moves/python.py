"""Python's imports, after modules have moved."""

import asyncio
import posixpath
import re
import sys
from contextlib import suppress

from lspgate.api import Failure, SourceFile, servers_of
from lspgate_repairs.edits import Edit
from lspgate_repairs.moves.python_imports import Importer, Project
from lspgate_repairs.moves.python_modules import (
    MANIFESTS,
    SUFFIXES,
    Modules,
    above,
    holds,
    join,
    module_of,
    names_below,
)
from lspgate_repairs.moves.relocation import Relocation


async def rewrite(work: Relocation) -> None:
    modules = Modules(work.files, work.moves)
    sources = [path for path in work.files if path.endswith(SUFFIXES)]
    words = {posixpath.basename(module) for module in modules.leaving}
    # What lies in a package can import it as `.`, which does not hold its name.
    near = [p for p in sources if work.after(p) != p or any(holds(m, p) for m in modules.leaving)]
    files = await work.holding(words, sources) | await work.holding(["import"], near)
    project, roots = Project(modules, {p: file.text for p, file in files.items()}), _Roots(work)
    importers = await asyncio.to_thread(lambda: [Importer(project, path) for path in files])
    for importer in importers:
        for names, offset in importer.absolute_imports():
            if names[0] not in importer.roots and (candidates := modules.roots_for(names)):
                path = importer.path
                importer.roots[names[0]] = await roots.of(
                    modules, path, files[path], names, offset, candidates
                )
    for importer in importers:
        for start, end, text in await asyncio.to_thread(importer.edits):
            work.edit(files[importer.path], start, end, text)
        work.gaps += [gap for gap in importer.gaps if gap not in work.gaps]
    known = {root for importer in importers for root in importer.roots.values() if root is not None}
    await _rewrite_entry_points(work, modules, known)
    _add_packages(work, modules)


class _Roots:
    """Which folder an absolute import starts from. The project's checker knows best."""

    def __init__(self, work: Relocation) -> None:
        self._work = work
        self._resolved: dict[tuple[str, str], str] = {}

    async def of(
        self,
        modules: Modules,
        path: str,
        file: SourceFile,
        names: list[str],
        offset: int | None,
        candidates: list[str],
    ) -> str | None:
        """None where it names another module, such as an installed one of the same name."""
        key, before = (posixpath.dirname(path), names[0]), modules.before
        if offset is not None and key not in self._resolved:
            self._resolved[key] = await self._definition(file, offset)
        if found := self._resolved.get(key):
            return next((r for r in candidates if holds(join(r, names[0]), module_of(found))), None)
        for root in candidates if names[0] not in sys.stdlib_module_names else ():
            if before.is_root(root) or holds(root, path) or join(root, names[0]) in before.packages:
                return root
        return None

    async def _definition(self, file: SourceFile, offset: int) -> str:
        call = self._work.call
        params = {"position": Edit.at(file.text, offset, offset, "").to_lsp()["range"]["start"]}
        with suppress(Failure):
            reply = await servers_of(call).request(
                call, file.path, "textDocument/definition", params
            )
            places = [reply] if isinstance(reply, dict) else reply or []
            paths = [call.place.rules.from_uri(p.get("targetUri") or p["uri"]) for p in places]
            real = [await call.place.real_path(path) for path in paths if path]
            return min(map(self._work.relative, real), key=posixpath.isabs, default="")
        return ""


async def _rewrite_entry_points(work: Relocation, modules: Modules, known: set[str]) -> None:
    renamed = {}
    for module in modules.leaving:
        root = next((f for f in above(module) if f in known), modules.before.root_of(module))
        old, new = ".".join(names_below(root, module)), ".".join(modules.new_name(module, root))
        if old != new and module in modules.before.modules:
            renamed[old] = new
    work.old_names += renamed
    manifests = [path for path in work.files if posixpath.basename(path) in MANIFESTS]
    for file in (await work.holding(renamed, manifests)).values():
        for old, new in renamed.items():
            entry = rf"""(?:=\s*["']?)({re.escape(old)})[\w.]*:[A-Za-z_]"""
            for match in re.finditer(entry, file.text):
                if file.text[match.end(1)] in ".:":
                    work.edit(file, *match.span(1), new)


def _add_packages(work: Relocation, modules: Modules) -> None:
    """A new folder in a package becomes one too, or builds would leave it out."""
    after = modules.after
    for module in modules.leaving:
        packages = set(after.packages)
        for folder in reversed([*above(modules.moved(module))]):
            is_new = folder not in modules.before.folders and folder not in packages
            if is_new and folder in after.folders and posixpath.dirname(folder) in packages - {""}:
                packages.add(folder)
                work.change.created.add(work.locate(f"{folder}/__init__.py"))
