"""Which folder a file belongs to."""

from collections.abc import Callable, Iterable

from lspgate_paths.rules import PathRules


def deepest_root(rules: PathRules, path: str, roots: Iterable[str]) -> str | None:
    """The innermost of `roots` that holds `path`."""
    deepest = None
    for root in roots:
        if rules.contains(root, path) and (deepest is None or len(root) > len(deepest)):
            deepest = root
    return deepest


def folders_up(rules: PathRules, file: str, boundary: str | None = None) -> list[str]:
    """The folders above `file`, nearest first, up to and including `boundary`."""
    folders: list[str] = []
    folder = rules.parent(file)
    while folder not in folders[-1:] and (boundary is None or rules.contains(boundary, folder)):
        folders.append(folder)
        folder = rules.parent(folder)
    return folders


def nearest_root(
    rules: PathRules, file: str, boundary: str | None, is_marked: Callable[[str], bool]
) -> str:
    """The nearest marked folder inside the boundary; else the boundary; else the file's folder."""
    if boundary is None:
        return rules.parent(file)
    return next(filter(is_marked, folders_up(rules, file, boundary)), boundary)
