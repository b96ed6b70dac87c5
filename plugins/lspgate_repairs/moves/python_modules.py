"""Python's modules before and after a move.

A module is known by its path without `.py` or `/__init__.py`. A root is a folder on `sys.path`.
"""

import keyword
import posixpath
import re
from collections.abc import Collection, Iterator, Sequence

from lspgate_repairs.plans import Move, after_moves

SUFFIXES = (".py", ".pyi")
MANIFESTS = ("pyproject.toml", "setup.py", "setup.cfg")


def module_of(path: str) -> str:
    return re.sub(r"((^|/)__init__)?\.pyi?$", "", path)


def join(folder: str, *names: str) -> str:
    return "/".join(filter(None, (folder, *names)))


def above(path: str) -> Iterator[str]:
    """The folders that hold it, nearest first. The last is the tree's own, which has no name."""
    while path:
        yield (path := posixpath.dirname(path))


def holds(folder: str, path: str) -> bool:
    return not folder or f"{path}/".startswith(f"{folder}/")


def names_below(folder: str, path: str) -> list[str]:
    return [name for name in path[len(folder) :].split("/") if name]


def is_importable(names: Sequence[str]) -> bool:
    return all(name.isidentifier() and not keyword.iskeyword(name) for name in names)


class Layout:
    def __init__(self, files: Collection[str], imported: Collection[str]) -> None:
        """`imported` holds absolute names that some file imports, and each start of them."""
        self._files, self._imported = files, imported
        sources = [path for path in files if path.endswith(SUFFIXES)]
        self.folders = {folder for path in sources for folder in above(path)}
        self.modules = self.folders | set(map(module_of, sources))
        self.packages = {posixpath.dirname(p) for p in sources if "/__init__." in f"/{p}"}
        """Those that are not namespace packages."""

    def is_root(self, folder: str) -> bool:
        """By convention. Any other folder that is no package may be one too."""
        has_manifest = any(join(folder, name) in self._files for name in MANIFESTS)
        is_marked = has_manifest or posixpath.basename(folder) == "src"
        return not folder or (is_marked and folder not in self.packages)

    def top_package(self, module: str) -> str | None:
        root = next(filter(self.is_root, above(module)), "")
        inside = [p for p in (module, *above(module)) if len(p) > len(root)]
        return next((p for p in reversed(inside) if p in self.packages), None)

    def root_of(self, module: str) -> str:
        """The likeliest. What lies above its top package may be a root or a namespace package."""
        root, top = next(filter(self.is_root, above(module)), ""), self.top_package(module)
        if top is None:
            return root
        likeliest = root if posixpath.basename(root) == "src" else posixpath.dirname(top)
        known = (f for f in above(top) if ".".join(names_below(f, top)) in self._imported)
        return next(known, likeliest)


class Modules:
    def __init__(self, files: Collection[str], moves: Sequence[Move]) -> None:
        self._moves = moves
        self._folders = [move for move in moves if move.old not in files]
        self._files = {
            module_of(old): module_of(new)
            for old, new in moves
            # A stub that moves alone leaves its module where it is.
            if old in files and old.endswith(SUFFIXES) and new.endswith(SUFFIXES)
            if old.removesuffix("i") == old or old[:-1] not in files
        }
        self.leaving = [*self._files, *(move.old for move in self._folders)]
        self.imported: set[str] = set()
        self.before = Layout(files, self.imported)
        self.after = Layout({after_moves(path, moves) for path in files}, self.imported)

    def moved(self, module: str) -> str:
        return self._files.get(module, after_moves(module, self._folders))

    def moved_file(self, path: str) -> str:
        return after_moves(path, self._moves)

    def roots_for(self, names: Sequence[str]) -> list[str]:
        """Where an absolute import of these names could start, if the move concerns it."""
        tops = {top for module in self.leaving for top in (module, *above(module))}
        roots = [posixpath.dirname(top) for top in tops if posixpath.basename(top) == names[0]]
        roots = [root for root in roots if not root or root not in self.before.packages]
        return sorted(roots, key=lambda r: (join(r, *names) not in self.before.modules, -len(r)))

    def new_name(self, module: str, root: str | None = None) -> list[str]:
        """The absolute name after the move, of a module that was imported from `root`."""
        new, after = self.moved(module), self.after
        root = self.before.root_of(module) if root is None else root
        if holds(join(root, *names_below(root, module)[:1]), new):
            return names_below(root, new)
        if after.top_package(new) in self.before.packages:
            return names_below(after.root_of(new), new)
        return names_below(next((f for f in above(new) if f == root or after.is_root(f)), ""), new)
