"""One small application in each framework, with the checker that its projects run."""

import json
import re
import subprocess
from dataclasses import dataclass

from support.toolchain import TOOLS, program

LABEL = "export function label(n: number): string {\n  return `${n}`;\n}\n"
OPTIONS = {"strict": True, "noEmit": True, "module": "preserve", "target": "es2022"}
OPTIONS |= {"skipLibCheck": True, "jsx": "preserve", "types": [], "moduleResolution": "bundler"}


@dataclass(frozen=True)
class Framework:
    name: str
    card: str
    """Has the prop `count: number`, and passes it to `label` in its script and in its markup."""
    page: str
    """Shows a card."""
    main: str
    """A script that depends on the type of the card's prop, on its last line."""
    bad_markup: str
    checker: tuple[str, ...]
    error: str
    """Matches the file and line of an error in the checker's output."""

    @property
    def server(self):
        return f"{self.name}-language-server"

    def file(self, stem):
        return f"src/{stem}.{'ts' if self is DENO else self.name}"

    def prepare(self, project, *groups):
        """As is usual, the project has the framework and TypeScript, but no server or plugin."""
        project.use("base", *groups)
        project.write({"src/fmt.ts": LABEL, "src/main.ts": self.main})
        project.write({self.file("Card"): self.card, self.file("Page"): self.page})
        if self is DENO:
            project.write({"deno.json": '{"imports": {"@/": "./src/", "text": "./src/fmt.ts"}}'})
            return
        project.write(
            {
                ".gitignore": "node_modules\n",
                "package.json": json.dumps({"type": "module", "dependencies": {self.name: "*"}}),
                "tsconfig.json": json.dumps({"compilerOptions": OPTIONS, "include": ["src"]}),
            }
        )
        link_packages(project.root, self.name, "typescript")

    def own_errors(self, project):
        argv = [program(self.checker[0], "deno" if self is DENO else "web"), *self.checker[1:]]
        done = subprocess.run(argv, cwd=project.root, env=project.env, capture_output=True)
        text = re.sub(r"\x1b\[\d+m", "", (done.stdout + done.stderr).decode())
        return sorted(f"{file}:{line}" for file, line in re.findall(self.error, text, re.MULTILINE))


def link_packages(folder, *names, group="web"):
    for name in names:
        link = folder / "node_modules" / name
        link.parent.mkdir(parents=True, exist_ok=True)
        link.unlink(missing_ok=True)
        link.symlink_to(TOOLS / group / "node_modules" / name)


VUE = Framework(
    "vue",
    '<script setup lang="ts">\nimport { label } from "./fmt";\n'
    "const props = defineProps<{ count: number }>();\nconst title = label(props.count);\n"
    "</script>\n<template><b :title>{{ label(count) }}</b></template>\n",
    '<script setup lang="ts">\nimport Card from "./Card.vue";\n</script>\n'
    '<template><Card :count="1" /></template>\n',
    'import Card from "./Card.vue";\n'
    'export const first: InstanceType<typeof Card>["$props"]["count"] = 1;\n',
    "<template>\n<p v-else>no</p>\n</template>\n",
    ("vue-tsc", "--pretty", "false"),
    r"^(\S+)\((\d+),\d+\): error",
)
SVELTE = Framework(
    "svelte",
    '<script lang="ts">\nimport { label } from "./fmt";\n'
    "const { count }: { count: number } = $props();\nconst title = $derived(label(count));\n"
    "</script>\n<b {title}>{label(count)}</b>\n",
    '<script lang="ts">\nimport Card from "./Card.svelte";\n</script>\n<Card count={1} />\n',
    'import Card from "./Card.svelte";\n'
    'export const first: import("svelte").ComponentProps<typeof Card>["count"] = 1;\n',
    "<p>\n{:else}\n</p>\n",
    ("svelte-check", "--output", "machine"),
    r'ERROR "(\S+)" (\d+):',
)
ASTRO = Framework(
    "astro",
    '---\nimport { label } from "./fmt";\n'
    "interface Props { count: number }\nconst title = label(Astro.props.count);\n"
    "---\n<b title={title}>{label(Astro.props.count)}</b>\n",
    '---\nimport Card from "./Card.astro";\n---\n<Card count={1} />\n',
    'import Card from "./Card.astro";\n'
    'export const first: Parameters<typeof Card>[0]["count"] = 1;\n',
    "<p>\n{1 +}\n</p>\n",
    ("astro-check",),
    r"^(\S+):(\d+):\d+ - error",
)
FRAMEWORKS = (VUE, SVELTE, ASTRO)
DENO = Framework(
    "deno",
    '// Its modules are laid out like the components.\nimport { label } from "text";\n'
    "export function Card(count: number) {\n  const title = label(count);\n"
    "  console.log(Deno.args, import.meta.main);\n  return title + label(count);\n}\n",
    '\nimport { Card } from "@/Card.ts";\n\nCard(1);\n',
    'import { Card } from "./Card.ts";\nexport const first: Parameters<typeof Card>[0] = 1;\n',
    "\nconst = 1;\n",
    ("deno", "check", "src"),
    r"^    at file://\S+/(src/\S+):(\d+):",
)
