"""The languages that are verified against a real server, each with a sample project."""

import shutil
import tempfile
from dataclasses import dataclass, field
from pathlib import Path

from support.components import link_packages
from support.languages import PYRIGHT, TS5, TS7, TSCONFIG, TY
from support.toolchain import TOOLS

SMALL, MORE, LINTERS = ("small-servers",), ("more-servers",), ("linters",)
WEB, DENO = ("base", "web"), ("deno",)


@dataclass(frozen=True)
class Sample:
    language: str
    server: str
    groups: tuple[str, ...]
    file: str
    good: str
    bad: str
    """Has a fault on its last line."""
    others: dict[str, str] = field(default_factory=dict)
    breaking: dict[str, str] = field(default_factory=dict)
    """Changes to `others` that put a fault into the good text."""

    @property
    def is_extended(self):
        return self.groups in (MORE, LINTERS, WEB, DENO)

    def prepare(self, project):
        project.use(*self.groups)
        if "clangd" in self.groups:  # Debian keeps the name without a version here.
            project.env["PATH"] = f"/usr/lib/llvm-19/bin:{project.env['PATH']}"
            # That index serves only completion, and would take most of clangd's time.
            settings = project.home / ".config/clangd/config.yaml"
            settings.parent.mkdir(parents=True, exist_ok=True)
            settings.write_text("Index: {StandardLibrary: No}\n")
        if self.groups == LINTERS:
            (project.root / "node_modules").symlink_to(TOOLS / "linters/node_modules")
        project.configure(f'[languages]\n{self.language} = ["{self.server}"]')
        project.write({**self.others, self.file: self.good})
        if self.groups == WEB:
            link_packages(project.root, self.language)


def _sample(language, server, groups, file, good, fault, others=None, breaking=None):
    return Sample(language, server, groups, file, good, good + fault, others or {}, breaking or {})


def _dialect(language, dialect, server=None, groups=None):
    library = f"lib{dialect.suffix}"
    return _sample(
        language,
        server or dialect.server,
        groups or dialect.groups,
        f"main{dialect.suffix}",
        dialect.caller.replace("\ntotal(1)\n", "\n_ = total(1)\n"),
        dialect.bad,
        dict([dialect.manifest, (library, dialect.library)]),
        {library: dialect.changed_library},
    )


def _javascript(dialect):
    library = "/** @param {number} a */\nexport function total(a) {\n  return a;\n}\n"
    return _sample(
        "javascript",
        dialect.server,
        dialect.groups,
        "main.js",
        'import { total } from "./lib.js";\n\ntotal(1);\n',
        'total("one");\n',
        {"jsconfig.json": '{"compilerOptions": {"checkJs": true}}', "lib.js": library},
        {"lib.js": library.replace("number", "string")},
    )


def _c(language, suffix):
    return _sample(
        language,
        "clangd",
        ("clangd",),
        f"main{suffix}",
        '#include "lib.h"\n\nint run(void) { return total(1); }\n',
        "int broken(void) { return missing; }\n",
        {"lib.h": "int total(int a);\n"},
        {"lib.h": "int total(int a, int b);\n"},
    )


def _style(language, good):
    server = "vscode-css-language-server"
    return _sample(language, server, SMALL, f"main.{language}", good, "b { color: ; }\n")


def _component(language, good, fault):
    others = {"package.json": "{}", "tsconfig.json": TSCONFIG, "lib.ts": TS5.library}
    server, breaking = f"{language}-language-server", {"lib.ts": TS5.changed_library}
    return _sample(language, server, WEB, f"Main.{language}", good, fault, others, breaking)


def _linter(server, configuration):
    good = "export const one = 1;\n"
    return _sample("javascript", server, LINTERS, "main.js", good, "debugger;\n", configuration)


ESLINT = _linter(
    "eslint",
    {"eslint.config.mjs": 'export default [{ignores: ["dist"]}, {rules: {"no-debugger": 2}}];\n'},
)
BIOME = _linter("biome", {"biome.json": '{"files": {"includes": ["**", "!dist"]}}'})
OXLINT = _linter(
    "oxlint", {".oxlintrc.json": '{"ignorePatterns": ["dist"], "rules": {"no-debugger": "error"}}'}
)
GO = _sample(
    "go",
    "gopls",
    ("go",),
    "main.go",
    'package main\n\nimport "sample/lib"\n\nfunc main() { lib.Total(1) }\n',
    'var _ int = "one"\n',
    {
        "go.mod": "module sample\n\ngo 1.22\n",
        "lib/lib.go": "package lib\n\nfunc Total(a int) int { return a }\n",
    },
    {"lib/lib.go": "package lib\n\nfunc Total(a, b int) int { return a + b }\n"},
)
RUST = _sample(
    "rust",
    "rust-analyzer",
    ("rust",),
    "src/main.rs",
    "mod sums;\n\nfn main() {\n    sums::total(1);\n}\n",
    # Only the borrow checker finds this, so it proves that `cargo check` ran.
    "pub fn twice(s: String) -> (String, String) { (s, s) }\n",
    {
        "Cargo.toml": '[package]\nname = "sample"\nversion = "0.1.0"\nedition = "2021"\n',
        "src/sums.rs": "pub fn total(a: i32) -> i32 {\n    a\n}\n",
    },
    {"src/sums.rs": "pub fn total(a: i32, b: i32) -> i32 {\n    a + b\n}\n"},
)
C = _c("c", ".c")
SHELL = _sample(
    "shellscript",
    "bash-language-server",
    (*SMALL, "shellcheck"),
    "main.sh",
    '#!/bin/bash\n. ./lib.sh\necho "$total"\n',
    "if [ 1 -eq 1]; then :; fi\n",
    {"lib.sh": "#!/bin/bash\nexport total=1\n"},
    {"lib.sh": "#!/bin/bash\nexport other=1\n"},
)
_IMPORT = 'import { total } from "./lib";\nconst sum = total(1);\n'

VERIFIED = [
    _dialect("python", TY),
    _dialect("python", PYRIGHT),
    _dialect("python", TY, "basedpyright", MORE),
    _sample("python", "ruff", ("base",), "main.py", "print(1)\n", "print(missing)\n"),
    _dialect("python", TY, "mypy"),
    _dialect("typescript", TS5),
    _dialect("typescript", TS7),
    _javascript(TS5),
    _javascript(TS7),
    ESLINT,
    BIOME,
    OXLINT,
    GO,
    RUST,
    C,
    _c("cpp", ".cpp"),
    _c("objective-c", ".m"),
    SHELL,
    _sample("yaml", "yaml-language-server", SMALL, "main.yaml", "a: 1\n", "a: 2\n"),
    _sample("json", "vscode-json-language-server", SMALL, "main.json", '{"a": 1}\n', "]\n"),
    _sample("toml", "tombi", SMALL, "main.toml", "a = 1\n", "a = 2\n"),
    _style("css", "a { color: red; }\n"),
    _style("scss", "$tone: red;\na { color: $tone; }\n"),
    _style("less", "@tone: red;\na { color: @tone; }\n"),
    _sample(
        "dockerfile", "dockerfile-language-server", SMALL, "Dockerfile", "FROM scratch\n", "RUM x\n"
    ),
    _sample("markdown", "rumdl", MORE, "main.md", "# Title\n\nText.\n", "[link]()\n"),
    _sample(
        "php",
        "intelephense",
        MORE,
        "main.php",
        "<?php\nrequire 'lib.php';\ntotal(1);\n",
        "missing();\n",
        {"lib.php": "<?php\nfunction total(int $a): int { return $a; }\n"},
        {"lib.php": "<?php\nfunction total(int $a, int $b): int { return $a + $b; }\n"},
    ),
    _sample(
        "prisma",
        "prisma-language-server",
        MORE,
        "schema.prisma",
        "model User {\n  id Int @id\n}\n",
        "modle Post\n",
    ),
    _component("svelte", f'<script lang="ts">\n{_IMPORT}</script>\n{{sum}}\n', "{sum.missing}\n"),
    _component("astro", f"---\n{_IMPORT}---\n{{sum}}\n", "{sum.missing}\n"),
    _component(
        "vue",
        f'<script setup lang="ts">\n{_IMPORT}</script>\n',
        "<template>{{ sum.missing }}</template>\n",
    ),
    _sample(
        "typescript",
        "deno",
        DENO,
        "main.ts",
        TS5.caller.replace("./lib", "./lib.ts"),
        TS5.bad,
        {"deno.json": "{}", "lib.ts": TS5.library},
        {"lib.ts": TS5.changed_library},
    ),
]


def narrow_path(project, *names):
    """Leave only these programs on PATH, whatever else the machine has in /usr/bin."""
    folder = Path(tempfile.mkdtemp(dir=project.home))
    for name in names:
        (folder / name).symlink_to(shutil.which(name, path=project.env["PATH"]))
    project.env["PATH"] = str(folder)
    return folder
