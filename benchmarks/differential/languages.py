"""The few forms that generated projects are made of, in each language.

A name says what it is: F a function, I one whose result is inferred, V a value whose type is
inferred, C a class. In a form, `$n` is a fresh number and `$e` an expression that uses a name.
"""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace


@dataclass(frozen=True)
class Language:
    name: str
    suffix: str
    comment: str
    manifests: Mapping[str, str]
    header: str
    declarations: Mapping[str, str]
    statement: str
    opens_body: str
    """A pattern for the lines that a statement may follow."""
    uses: Mapping[str, str]
    """By the first letter of `$name`."""
    mistakes: Sequence[str]
    signatures: Sequence[tuple[str, str]]
    """Texts that can take each other's place in a declaration."""
    setting: tuple[str, str, str] | None = None
    """A file, and two texts in it that decide whether some mistake is an error."""
    imports: str = ""
    """Without this form all files share their names, and the project has no links or packages."""
    exports: str = ""
    exports_all: str = ""
    package_file: str = ""
    extras: Mapping[str, str] = field(default_factory=dict)
    """Files that declare something without being imported, and that may come and go."""
    folder: str = ""


_USES = {"F": "$name($n)", "I": "$name()", "V": "$name"}

TY = Language(
    name="python",
    suffix=".py",
    comment="#",
    manifests={"ty.toml": '[rules]\ninvalid-assignment = "error"\n'},
    header="import sys",
    declarations={
        "function": "def F$n(a: int) -> int:\n    raise ValueError",
        "literal": "def I$n():\n    return $n",
        "wrapper": "def I$n():\n    return $e",
        "value": "V$n = $e",
        "use": "U$n: int = $e",
        "class": "class C$n:\n    def run(self, a: int) -> int:\n        raise ValueError",
        "subclass": "class C$n($name):\n    def own$n(self) -> None:\n        pass",
    },
    statement="u$n: int = $e",
    opens_body=r"\bdef ",
    uses={**_USES, "C": "$name().run($n)"},
    mistakes=('"$n"', "missing$n", "None"),
    signatures=(("a: int", "a: str"), ("-> int", "-> str"), ("int) ->", "int, b: bool) ->")),
    setting=("ty.toml", '"error"', '"ignore"'),
    imports="from $module import $name",
    exports_all="from $module import *",
    package_file="__init__.py",
    extras={"base/one.pyi": "def F1(a: str) -> int: ...  # d1.0\ndef I2() -> int: ...  # d2.0\n"},
)

PYRIGHT = replace(
    TY,
    manifests={"pyrightconfig.json": '{"reportAssignmentType": "error"}\n'},
    setting=("pyrightconfig.json", '"error"', '"none"'),
)

_OPTIONS = {
    "strictNullChecks": True,
    "noEmit": True,
    "module": "preserve",
    "lib": ["es5"],
    "types": [],
    "skipDefaultLibCheck": True,
    "paths": {"@/*": ["./*"]},
}
TYPESCRIPT = Language(
    name="typescript",
    suffix=".ts",
    comment="//",
    manifests={
        "tsconfig.json": json.dumps({"compilerOptions": _OPTIONS}, indent=2) + "\n",
        "package-lock.json": "{}\n",
    },
    header="export {};",
    declarations={
        "function": "export function F$n(a: number): number {\n    throw a;\n}",
        "literal": "export function I$n() {\n    return $n;\n}",
        "wrapper": "export function I$n() {\n    return $e;\n}",
        "value": "export const V$n = $e;",
        "use": "export const U$n: number = $e;",
        "class": "export class C$n {\n    run(a: number): number {\n        throw a;\n    }\n}",
        "subclass": "export class C$n extends $name {\n    own$n(): void {\n    }\n}",
    },
    statement="const u$n: number = $e;",
    opens_body=r"\).* \{ ",
    uses={**_USES, "C": "new $name().run($n)"},
    mistakes=('"$n"', "missing$n", "null"),
    signatures=(
        ("a: number", "a: string"),
        ("): number", "): string"),
        ("number):", "number, b: boolean):"),
    ),
    setting=("tsconfig.json", '"strictNullChecks": true', '"strictNullChecks": false'),
    imports='import { $name } from "$module";',
    exports="export { $name };",
    exports_all='export * from "$module";',
    package_file="index.ts",
    extras={"base/globals.d.ts": "declare function F3(a: number): number;  // d3.0\n"},
)

# The compiler skips a package that imports a broken one, so errors arise in one package only.
GO = Language(
    name="go",
    suffix=".go",
    comment="//",
    manifests={"go.mod": "module sample\n\ngo 1.22\n"},
    header='package app\nimport . "sample/base"\nvar _ = F1',
    declarations={
        "function": "func F$n(a int) int {\n    panic(a)\n}",
        "value": "var V$n = $e",
        "use": "var U$n int = $e",
        "class": "type C$n struct{}\nfunc (C$n) Run(a int) int {\n    panic(a)\n}",
    },
    statement="var _ int = $e",
    opens_body=r"^func ",
    uses={**_USES, "C": "$name{}.Run($n)"},
    mistakes=('"$n"', "missing$n"),
    signatures=(("a int", "a string"), (") int", ") string"), ("int) ", "int, b bool) ")),
    folder="app/",
)

RUST = Language(
    name="rust",
    suffix=".rs",
    comment="//",
    manifests={
        "Cargo.toml": '[package]\nname = "sample"\nversion = "0.1.0"\nedition = "2021"\n',
        "Cargo.lock": "# This file is automatically @generated by Cargo.\n"
        "# It is not intended for manual editing.\n"
        'version = 4\n\n[[package]]\nname = "sample"\nversion = "0.1.0"\n',
    },
    header="use crate::*;",
    declarations={
        "function": "pub fn F$n(a: i32) -> i32 {\n    loop {}\n}",
        "use": "pub fn U$n() {\n    let _: i32 = $e;\n}",
        "class": "pub struct C$n;\nimpl C$n {\n    pub fn run(a: i32) -> i32 {\n"
        "        loop {}\n    }\n}",
    },
    statement="let _: i32 = $e;",
    opens_body=r"\bfn ",
    uses={**_USES, "C": "$name::run($n)"},
    mistakes=('"$n"', "missing$n"),
    signatures=(("a: i32", "a: &str"), ("-> i32", "-> bool"), ("i32) ->", "i32, b: bool) ->")),
    folder="src/",
)

# Each source's functions are declared in one header, which all of them include.
CPP = Language(
    name="cpp",
    suffix=".cpp",
    comment="//",
    manifests={"compile_flags.txt": "-xc++\n-std=c++17\n-Iinclude\n"},
    header='#include "all.h"',
    declarations={
        "function": "int F$n(int a) {\n    throw a;\n}",
        "use": "void U$n() {\n    { int u = $e; }\n}",
    },
    statement="{ int u = $e; }",
    opens_body=r"\) \{ ",
    uses=_USES,
    mistakes=('"$n"', "missing$n"),
    signatures=(("(int a", "(const char *a"), ("int F", "void *F"), ("a)", "a, bool b)")),
    folder="src/",
)
