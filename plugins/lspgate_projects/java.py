"""Maven's modules, as far as their own text tells. The server's adapter asks Maven for the rest."""

import re

from lspgate_paths import folders_up
from lspgate_projects.manifests import Manifests
from lspgate_projects.project import Project, Scope

POM = "pom.xml"
_COMMENT = re.compile(r"<!--.*?-->", re.DOTALL)
_OF_OTHERS = re.compile(r"<(parent|dependencies|dependencyManagement|build)>.*?</\1>", re.DOTALL)


async def read(manifests: Manifests, manifest: str) -> Project:
    """Only the outermost build has members, so that one server knows all of its modules."""
    rules, text = manifests.rules, await _text(manifests, manifest)
    folder = rules.parent(manifest)
    modules = await _modules(manifests, folder)
    above = [await _modules(manifests, at) for at in folders_up(rules, folder)]
    is_top = len(modules) > 1 and not any(folder in each for each in above)
    names = _values("artifactId", _OF_OTHERS.sub("", text))[:1]
    members = Scope(manifest, (), listed=modules) if is_top else None
    return Project(manifest, folder, names, _values("artifactId", text), members=members)


async def _modules(manifests: Manifests, top: str) -> set[str]:
    """The folder itself, its modules and theirs."""
    rules, folders = manifests.rules, [top]
    for folder in folders:
        for name in _values("module", await _text(manifests, rules.join(folder, POM))):
            named = rules.join(folder, name)
            module = rules.parent(named) if named.endswith(".xml") else named
            folders += [] if module in folders else [module]
    return set(folders)


async def _text(manifests: Manifests, path: str) -> str:
    return _COMMENT.sub("", await manifests.text(path) or "")


def _values(tag: str, text: str) -> list[str]:
    return re.findall(rf"<{tag}>\s*([^<\0]*?)\s*</{tag}>", text)
