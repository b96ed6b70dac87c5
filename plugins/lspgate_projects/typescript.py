"""TypeScript and JavaScript projects: each `tsconfig.json`, within the npm package above it."""

from functools import partial

from lspgate.api.nested import table
from lspgate_paths import PathRules, folders_up
from lspgate_projects.manifests import Manifests, setting
from lspgate_projects.project import TSCONFIG, Project, Scope, anchored, strings

MANIFESTS = ("tsconfig.json", "jsconfig.json", "deno.json", "deno.jsonc", "package.json")

_DEPENDENCIES = ("dependencies", "devDependencies", "peerDependencies", "optionalDependencies")
_SCRIPTS = ("*.js", "*.jsx", "*.mjs", "*.cjs")


async def read(manifests: Manifests, manifest: str) -> Project:
    rules = manifests.rules
    folder, name = rules.split(manifest)
    document = await manifests.document(manifest) or {}
    if name.startswith("deno."):
        names = [folder, *strings(document.get("name"))]
        return Project(manifest, folder, names, strings(document.get("imports")))
    names, needs = await _package(manifests, manifest)
    if name == "package.json":
        return Project(manifest, folder, names, needs)
    layers = await manifests.extended(manifest, document, partial(_bases, rules))
    options = [(at, table(each, "compilerOptions")) for at, each in layers]

    def located(at: str, patterns: object) -> tuple[str, list[str]]:
        return at, [pattern.replace("${configDir}", folder) for pattern in strings(patterns)]

    at, files = located(*setting(layers, "files"))
    is_open = all(setting(layers, key)[1] is None for key in ("files", "include"))
    include = (folder, ["**"]) if is_open else located(*setting(layers, "include"))
    exclude = anchored(rules, *located(*setting(layers, "exclude")))
    exclude = exclude or anchored(rules, *located(*setting(options, "outDir")))
    if not any(setting(options, key)[1] for key in ("allowJs", "checkJs")) and name[0] != "j":
        exclude += _SCRIPTS
    # Its wildcards pass over names that begin with a dot.
    if not any(pattern.startswith(".") and pattern[1:2].isalpha() for pattern in include[1]):
        exclude += anchored(rules, folder, "**/.*")
    listed = {rules.join(at, file) for file in files}
    scope = Scope(manifest, anchored(rules, *include), exclude, listed)

    references = document.get("references")
    paths = [table(each).get("path") for each in references] if isinstance(references, list) else []
    targets = [rules.join(folder, path) for path in strings(paths)]
    parts = [to if to.endswith(".json") else rules.join(to, "tsconfig.json") for to in targets]
    at, aliases = setting(options, "paths")
    origin, base = located(*setting(options, "baseUrl"))
    at = rules.join(origin, *base[:1]) if base else at
    needs += [rules.join(at, to) for each in table(aliases).values() for to in located(at, each)[1]]
    return Project(manifest, folder, [*names, folder], [*needs, *parts], {TSCONFIG: scope}, parts)


async def _package(manifests: Manifests, below: str) -> tuple[list[str], list[str]]:
    """The names and needs of the nearest package. Its projects all need each other."""
    rules = manifests.rules
    for folder in folders_up(rules, below):
        if (package := await manifests.document(rules.join(folder, "package.json"))) is not None:
            needs = [name for key in _DEPENDENCIES for name in strings(package.get(key))]
            own = f"package in {folder}"
            return [own, folder, *strings(package.get("name"))], [own, *needs]
    return ["no package"], ["no package"]


def _bases(rules: PathRules, folder: str, name: str) -> list[str]:
    if name.startswith(".") or rules.is_absolute(name):
        starts = [rules.join(folder, name)]
    else:
        above = folders_up(rules, rules.join(folder, "file"))
        starts = [rules.join(each, "node_modules", name) for each in above]
    return [path for at in starts for path in (at, f"{at}.json", rules.join(at, "tsconfig.json"))]
