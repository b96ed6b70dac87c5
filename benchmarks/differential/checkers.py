"""Each server's own command, run on a fresh copy of a tree."""

import json
import os
import re
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from benchmarks.differential import languages, trees
from benchmarks.differential.tables import TABLES
from benchmarks.differential.trees import Tree
from support.toolchain import search_path

Row = tuple[str, int, str, str]
"""Path, line, code and message."""


@dataclass(frozen=True)
class Error:
    path: str
    line: int
    code: str
    """Empty where the command has none that the server shares."""
    message: str
    text: str
    """The source line."""

    def __str__(self) -> str:
        return f"{self.path}:{self.line} [{self.code}] {self.text.strip()}"


@dataclass(frozen=True)
class Server:
    id: str
    groups: tuple[str, ...]
    language: languages.Language
    command: Sequence[str]
    parse: Callable[[str], Iterator[Row]]
    path: Sequence[str] = ()

    @property
    def search_path(self) -> str:
        return os.pathsep.join([*self.path, search_path(*self.groups)])


def _ty(output: str) -> Iterator[Row]:
    for path, line, code, text in re.findall(r"(?m)^(\S+):(\d+):\d+: error\[(\S+)\] (.*)", output):
        yield path, int(line), code, text


def _pyright(output: str) -> Iterator[Row]:
    for found in json.loads(output)["generalDiagnostics"]:
        if found["severity"] == "error":
            line = found["range"]["start"]["line"] + 1
            yield found["file"], line, found.get("rule", ""), found["message"]


def _tsc(output: str) -> Iterator[Row]:
    pattern = r"(?m)^(\S+)\((\d+),\d+\): error TS(\d+): (.*(?:\n .*)*)"
    for path, line, code, text in re.findall(pattern, output):
        yield path, int(line), code, text


# The compiler prints no codes. These are the ones that gopls gives for its messages.
_GO_CODES = {
    "undefined": "UndeclaredName",
    "cannot use": "IncompatibleAssign",
    "not enough arguments": "WrongArgCount",
    r"\S+ redeclared in this block": "DuplicateDecl",
    "other declaration of": "DuplicateDecl",
    r"method \S+ already declared": "DuplicateMethod",
}


def _by_words(codes: Mapping[str, str], output: str) -> Iterator[Row]:
    pattern = r"(?m)^(\S+\.\w+):(\d+):\d+: (?!note: |warning: )(?:error: )?(.*)"
    for path, line, text in re.findall(pattern, output):
        code = next((code for words, code in codes.items() if re.match(words, text)), text)
        yield path, int(line), code, text


def _go(output: str) -> Iterator[Row]:
    """Under a second declaration it names the first. Either can be the one to remove."""
    return _by_words(_GO_CODES, re.sub(r"(?m)^\t(?=\S+ other declaration of )", "", output))


def _cargo(output: str) -> Iterator[Row]:
    for record in map(json.loads, output.splitlines()):
        found = record.get("message", {})
        for span in found["spans"] if found.get("level") == "error" else ():
            if span["is_primary"]:
                code = (found["code"] or {}).get("code", "")
                yield span["file_name"], span["line_start"], code, found["message"]


# Nor does clang.
_CLANG_CODES = {
    "use of undeclared": "undeclared_var_use",
    "no matching function": "ovl_no_viable_function_in_call",
    "cannot initialize a variable": "init_conversion_failed",
    "functions that differ only": "ovl_diff_return_type",
    "too few arguments": "typecheck_call_too_few_args",
    "too many arguments": "typecheck_call_too_many_args_one",
    "cannot initialize a parameter": "init_conversion_failed",
    "redefinition": "redefinition",
}
_CLANG = ("sh", "-c", "clang++-19 @compile_flags.txt -fsyntax-only src/* 2>&1")
_TY = (str(Path(sys.executable).with_name("ty")), "check", "--output-format=concise")
_TSC = ("tsc", "--pretty", "false")
_GO = ("sh", "-c", "go build -trimpath -gcflags=-e ./... 2>&1")
_CARGO = ("cargo", "check", "--offline", "--message-format=json")
SERVERS = {
    "ty": Server("ty", (), languages.TY, _TY, _ty),
    "pyright": Server(
        "pyright", ("base",), languages.PYRIGHT, ("pyright", "--outputjson"), _pyright
    ),
    "typescript": Server("typescript-language-server", ("base",), languages.TYPESCRIPT, _TSC, _tsc),
    "typescript7": Server("typescript", ("typescript7",), languages.TYPESCRIPT, _TSC, _tsc),
    "gopls": Server("gopls", ("go",), languages.GO, _GO, _go),
    "rust-analyzer": Server("rust-analyzer", ("rust",), languages.RUST, _CARGO, _cargo),
    "clangd": Server(
        "clangd", ("clangd", "clang"), languages.CPP, _CLANG, partial(_by_words, _CLANG_CODES)
    ),
}
SERVERS |= {
    name: Server(t.server, (*t.groups,), t, ("sh", "-c", f"exec 2>&1; {t.oracle}"), t.rows, t.path)
    for name, t in TABLES.items()
}


class Checker:
    """`home` is a folder for the copies, and for what the command keeps between runs."""

    def __init__(self, server: Server, home: Path) -> None:
        self.server = server
        self._home = home
        self._known: dict[int, list[Error]] = {}
        self._env = {
            "PATH": server.search_path,
            "LANG": "C.UTF-8",
            "HOME": str(home),
            "NODE_COMPILE_CACHE": str(home / "node"),
        }

    def errors(self, tree: Tree) -> list[Error]:
        key = hash(frozenset(tree.items()))
        if key not in self._known:
            with tempfile.TemporaryDirectory(dir=self._home) as copy:
                trees.write(Path(copy), tree)
                self._known[key] = self._run(Path(copy))
        return self._known[key]

    def _run(self, copy: Path) -> list[Error]:
        argv = self.server.command
        done = subprocess.run(argv, cwd=copy, env=self._env, capture_output=True, text=True)
        found = []
        for path, line, code, message in self.server.parse(done.stdout):
            text = [*(copy / path).read_text().split("\n"), ""][line - 1]
            found.append(Error(os.path.relpath(copy / path, copy), line, code, message, text))
        if done.returncode and not found:
            raise RuntimeError(f"{argv[0]} failed:\n{done.stdout}{done.stderr}")
        return found
