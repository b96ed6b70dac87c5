"""Go modules and Cargo packages."""

import re

from lspgate.api.nested import table
from lspgate_projects.manifests import Manifests
from lspgate_projects.project import Project, Scope, anchored, strings

_SYSTEMS = (
    "aix android darwin dragonfly freebsd illumos ios js linux netbsd openbsd plan9 solaris wasip1 "
    "windows 386 amd64 arm arm64 loong64 mips mips64 ppc64 ppc64le riscv64 s390x wasm"
)
FOR_ONE_SYSTEM = tuple(f"_{name}{end}.go" for name in _SYSTEMS.split() for end in ("", "_test"))
"""The ends of the names of Go files that only some builds hold."""


async def read_go(manifests: Manifests, manifest: str) -> Project:
    text, folder = await manifests.text(manifest) or "", manifests.rules.parent(manifest)
    names = re.findall(r'^\s*module\s+"?([^\s"]+)', text, re.MULTILINE)
    needs = re.findall(r'([^\s"]+)"?\s+v\d', text)
    return Project(manifest, folder, names, needs)


async def read_cargo(manifests: Manifests, manifest: str) -> Project:
    rules = manifests.rules
    document, folder = await manifests.document(manifest) or {}, rules.parent(manifest)
    holders = [document, *map(table, table(document, "target").values())]
    needs = [
        name
        for holder in holders
        for key in ("dependencies", "dev-dependencies", "build-dependencies")
        for own, wanted in table(holder, key).items()
        for name in (own, *strings(table(wanted).get("package")))
    ]
    members = None
    if "workspace" in document:
        # A package below it that is neither a member nor excluded is an error of Cargo's.
        exclude = anchored(rules, folder, table(document, "workspace").get("exclude"))
        members = Scope(manifest, anchored(rules, folder, "**"), exclude)
    names = strings(table(document, "package").get("name"))
    return Project(manifest, folder, names, needs, members=members)
