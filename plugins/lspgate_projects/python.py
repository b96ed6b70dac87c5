"""Python projects: what they require, and which files pyright and ty take up."""

import re
from typing import Any

from lspgate.api.nested import table
from lspgate_projects.manifests import Manifests, setting
from lspgate_projects.project import Project, Scope, anchored, strings

MANIFESTS = ("pyproject.toml", "pyrightconfig.json", "ty.toml", "setup.py", "setup.cfg")

_PYRIGHT_EXCLUDES = ["**/node_modules", "**/__pycache__", "**/.*"]
_TY_EXCLUDES = [
    f"**/{name}"
    for name in (".direnv", ".eggs", "__pypackages__", "_build", "buck-out", "dist", "venv")
]
_NAME = re.compile(r"[\w.-]+")


async def read(manifests: Manifests, manifest: str) -> Project:
    """All manifests of one folder describe one project."""
    rules = manifests.rules
    folder = rules.parent(manifest)
    main = rules.join(folder, "pyproject.toml")
    document = await manifests.document(main) or {}
    tools, scopes = table(document, "tool"), {}
    own = rules.join(folder, "pyrightconfig.json")
    settings = await manifests.document(own)
    for id in ("pyright", "basedpyright"):
        if settings is not None:
            scopes[id] = await _pyright(manifests, own, settings)
        elif key := next((key for key in (id, "pyright") if key in tools), None):
            scopes[id] = await _pyright(manifests, main, table(tools, key))
    own = rules.join(folder, "ty.toml")
    settings = await manifests.document(own)
    if settings is not None or "ty" in tools:
        source, src = (
            (main, table(tools, "ty", "src")) if settings is None else (own, table(settings, "src"))
        )
        include = anchored(rules, folder, src.get("include", ["**"]))
        exclude = anchored(rules, folder, [*_TY_EXCLUDES, *strings(src.get("exclude"))])
        scopes["ty"] = Scope(source, include, exclude)
    members = None
    if workspace := table(tools, "uv", "workspace"):
        include, exclude = (
            anchored(rules, folder, workspace.get(k)) for k in ("members", "exclude")
        )
        members = Scope(main, include, exclude)
    names = [table(document, "project").get("name"), table(tools, "poetry").get("name")]
    needs = _requirements(document)
    for name in ("setup.py", "setup.cfg", "requirements.txt"):
        # These cannot be read exactly, and a dependency too many costs only a search.
        text = await manifests.text(rules.join(folder, name)) or ""
        needs += _NAME.findall(text)
        names += re.findall(r"""\bname\s*=\s*["']?([\w.-]+)""", text)[:1]
    return Project(
        manifest,
        folder,
        {_normal(name) for name in strings(names)},
        {_normal(name) for name in needs},
        scopes,
        members=members,
    )


async def _pyright(manifests: Manifests, path: str, settings: dict[str, Any]) -> Scope:
    rules = manifests.rules
    layers = await manifests.extended(path, settings, lambda at, name: [rules.join(at, name)])
    folder = rules.parent(path)
    include = anchored(rules, *setting(layers, "include")) or anchored(rules, folder, "**")
    exclude = anchored(rules, *setting(layers, "exclude"))
    exclude = exclude or anchored(rules, folder, _PYRIGHT_EXCLUDES)
    return Scope(path, include, (*exclude, *anchored(rules, *setting(layers, "ignore"))))


def _requirements(value: Any, is_wanted: bool = False) -> list[str]:
    """The names under every key that speaks of dependencies, wherever a tool keeps them."""
    if isinstance(value, list):
        return [name for item in value for name in _requirements(item, is_wanted)]
    if isinstance(value, dict):
        return [
            name
            for key, item in value.items()
            for name in [key] * is_wanted + _requirements(item, is_wanted or "depend" in key)
        ]
    return _NAME.findall(value)[:1] if is_wanted and isinstance(value, str) else []


def _normal(name: str) -> str:
    return re.sub(r"[-_.]+", "_", name).lower()
