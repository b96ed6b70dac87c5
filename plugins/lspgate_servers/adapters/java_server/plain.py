"""Sources with no build file. Their `package` lines tell where each source folder begins."""

from __future__ import annotations

from pathlib import Path

from .model import SourceSet, root_of, sources_in


class Plain:
    def __init__(self, root: Path) -> None:
        self._root = root

    def sets(self) -> list[SourceSet]:
        """Each folder sees the others, but prefers its own: several may have a `Main`."""
        roots: dict[Path, list[tuple[Path, str]]] = {}
        for path in sources_in(self._root, other_builds=False):
            roots.setdefault(path.parent, []).append(root_of(path))
        # Where the files of a folder disagree, one whose package fits the folder is right.
        chosen = [
            min(each, key=lambda r: (len(r[0].parts), each.count(r) * -1))
            for each in roots.values()
        ]
        packages = dict(sorted(chosen, reverse=True))
        jars = sorted(jar for at in ("lib", "libs") for jar in self._root.glob(f"{at}/**/*.jar"))
        names = [str(folder) for folder in packages]
        return [
            SourceSet(str(folder), [folder], names, jars, package=package)
            for folder, package in packages.items()
        ]
