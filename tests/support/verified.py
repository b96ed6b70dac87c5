"""The samples of the verified records, each with the toolchain that its server needs."""

import shutil
import tempfile
import tomllib
from dataclasses import dataclass
from pathlib import Path

from lspgate_servers.catalog.records import built_in
from lspgate_servers.catalog.samples import Sample
from support.components import link_packages
from support.toolchain import CHECKOUT, TOOLS

_GROUPS = {
    name: group
    for page in CHECKOUT.glob("scripts/toolchain/*.toml")
    for name, group in tomllib.loads(page.read_text()).items()
}
_NEEDS = {
    "": "ty mypy",
    "base": "pyright ruff typescript-language-server",
    "base web": "svelte-language-server astro-language-server vue-language-server",
    "beam": "mix erlc",
    "typescript7": "typescript",
    "linters": "eslint biome oxlint",
    "more-servers": "basedpyright rumdl intelephense prisma-language-server",
    "small-servers shellcheck": "bash-language-server",
    "small-servers": "yaml-language-server vscode-json-language-server tombi "
    "vscode-css-language-server dockerfile-language-server",
}
"""Groups, and who needs them. Any other server needs the group named as it or its language is."""


@dataclass(frozen=True)
class Case:
    server: str
    sample: Sample

    def __getattr__(self, name):
        return getattr(self.sample, name)

    @property
    def record(self):
        return built_in()[self.server]

    @property
    def language(self):
        """A linter's record does not tell JavaScript from TypeScript, but its server's does."""
        name, record = Path(self.file).name, self.record
        kin = (r for r in built_in().values() if r.language == record.language and r.language_ids)
        return next((r for r in kin if r.serves(name)), record).language_id(name)

    @property
    def groups(self):
        listed = [names for names, ids in _NEEDS.items() if self.server in ids.split()]
        usual = self.server if self.server in _GROUPS else self.record.language
        return tuple(listed[0].split()) if listed else (usual,)

    @property
    def is_extended(self):
        return any(_GROUPS[name].get("extended") for name in self.groups)

    def prepare(self, project):
        project.use(*self.groups)
        if "clangd" in self.groups:
            # That index serves only completion, and would take most of clangd's time.
            settings = project.home / ".config/clangd/config.yaml"
            settings.parent.mkdir(parents=True, exist_ok=True)
            settings.write_text("Index: {StandardLibrary: No}\n")
        if "linters" in self.groups:
            (project.root / "node_modules").symlink_to(TOOLS / "linters/node_modules")
        project.configure(f'[languages]\n{self.language} = ["{self.server}"]')
        project.write({**self.others, self.file: self.good})
        if "web" in self.groups:
            link_packages(project.root, self.language)


VERIFIED = [Case(id, sample) for id, record in built_in().items() for sample in record.samples]


def case_of(server):
    return next(case for case in VERIFIED if case.server == server)


GO, RUST, C, SHELL = map(case_of, ("gopls", "rust-analyzer", "clangd", "bash-language-server"))
ESLINT, BIOME, OXLINT = map(case_of, ("eslint", "biome", "oxlint"))


def narrow_path(project, *names):
    """Leave only these programs on PATH, whatever else the machine has in /usr/bin."""
    folder = Path(tempfile.mkdtemp(dir=project.home))
    for name in names:
        (folder / name).symlink_to(shutil.which(name, path=project.env["PATH"]))
    project.env["PATH"] = str(folder)
    return folder
