"""Go, Rust, C and shell: what their servers get wrong when left alone."""

import json
import os

import pytest

from support.languages import errors, status
from support.verified import GO, RUST, SHELL, C, narrow_path


def places(result):
    assert result.status == "ok", result.text
    return {(found.file, found.line) for found in (*result.locations, *result.symbols)}


async def unknown(project, name):
    result = await project.call("LspDiagnostics", file_path=name)
    assert result.status == "unknown", result.text
    return result


def hide_rusts_library(project):
    """Most of rust-analyzer's start goes into reading it. cargo still has the compiled one."""
    for crate in ("core", "alloc", "std"):
        source = project.home / "library" / crate / "src"
        source.mkdir(parents=True)
        (source / "lib.rs").touch()
    project.env["RUST_SRC_PATH"] = str(project.home / "library")


C_SOURCES = {
    "compile_flags.txt": "-xc\n",  # Or else clangd takes lib.h for C++.
    "lib.c": '#include "lib.h"\nint total(int a) { return a; }\n',
    "other.c": '#include "lib.h"\nint other(void) { return total(2); }\n',
}
GO_SOURCES = {"other/other.go": 'package other\n\nimport "sample/lib"\n\nvar X = lib.Total(2)\n'}
RUST_SOURCES = {"src/sums.rs": RUST.others["src/sums.rs"] + "pub fn two() -> i32 { total(2) }\n"}
NAVIGATION = {
    "go": (GO, GO_SOURCES, "Total", ("lib/lib.go", 3), {("main.go", 5), ("other/other.go", 5)}),
    "rust": (RUST, RUST_SOURCES, "total", ("src/sums.rs", 1), {(RUST.file, 4), ("src/sums.rs", 4)}),
    "c": (C, C_SOURCES, "total", ("lib.c", 2), {("lib.h", 1), ("main.c", 3), ("other.c", 2)}),
}


@pytest.mark.parametrize(
    ("language", "cold"),
    [
        pytest.param("rust", False),
        pytest.param("rust", True, marks=pytest.mark.extended),
        *((language, True) for language in ("go", "c")),
    ],
)
async def test_the_five_navigation_tools(project, language, cold):
    sample, sources, name, definition, uses = NAVIGATION[language]
    sample.prepare(project)
    project.write(sources)
    if language == "rust" and not cold:
        hide_rusts_library(project)

    async def ask(tool, **params):
        if cold:
            await project.call("server.reload")
        return await project.call(tool, **params)

    at = {"file_path": sample.file, "symbol": name}
    assert places(await ask("LspFindReferences", **at)) == {definition, *uses}
    assert places(await ask("LspGoToDefinition", **at)) == {definition}
    assert definition in places(await ask("LspWorkspaceSymbol", query=name))
    assert definition in places(await ask("LspDocumentSymbol", file_path=definition[0]))
    assert f"{name}(" in (await ask("LspHover", **at)).text


async def test_c_references_follow_a_change_in_a_closed_file(project):
    C.prepare(project)
    project.write(C_SOURCES)
    at = {"file_path": "main.c", "symbol": "total"}
    assert ("other.c", 2) in places(await project.call("LspFindReferences", **at))
    project.write({"other.c": "int other(void) { return 2; }\n", "lib.c": None})
    assert places(await project.call("LspFindReferences", **at)) == {("lib.h", 1), ("main.c", 3)}


async def test_a_header_alone_changes_the_verdict_even_while_it_is_open(project):
    C.prepare(project)
    assert await status(project, "lib.h") == await status(project, "main.c") == "clean"
    project.write(C.breaking)
    assert await status(project, "main.c") == "problems"
    project.write(C.others)
    assert await status(project, "main.c") == "clean"


@pytest.mark.parametrize("database", ["compile_commands.json", "build/compile_commands.json"])
async def test_compile_commands_alone_changes_the_verdict(project, database):
    def compile_with(*flags):
        arguments = ["cc", *flags, "-c", "main.c"]
        entry = {"directory": str(project.root), "file": "main.c", "arguments": arguments}
        project.write({database: json.dumps([entry])})

    C.prepare(project)
    project.write({"main.c": "int run(void) { return LIMIT; }\n", ".gitignore": "build\n"})
    project.commit()
    compile_with()
    assert await status(project, "main.c") == "problems"
    compile_with("-DLIMIT=1")
    assert await status(project, "main.c") == "clean"
    compile_with("-DOTHER=1")
    assert await status(project, "main.c") == "problems"
    assert not list(project.root.rglob(".cache"))


async def test_a_new_go_package_resolves_until_it_is_deleted(project):
    GO.prepare(project)
    project.write({"main.go": 'package main\n\nimport "sample/new"\n\nfunc main() { new.F() }\n'})
    assert await status(project, "main.go") == "problems"
    project.write({"new/new.go": "package new\n\nfunc F() {}\n"})
    assert await status(project, "main.go") == "clean"
    project.write({"new/new.go": None})
    assert await status(project, "main.go") == "problems"


async def test_a_go_file_that_build_tags_exclude_is_not_clean(project):
    GO.prepare(project)
    project.write({"never.go": '//go:build never\n\npackage main\n\nvar _ int = "one"\n'})
    assert (await project.call("LspDiagnostics", file_path="never.go")).status != "clean"


async def test_rust_with_a_broken_manifest_is_unknown_with_the_cause(project):
    RUST.prepare(project)
    project.write({"Cargo.toml": "[package]\nname = \n"})
    result = await unknown(project, RUST.file)
    assert result.reason == "server-error"
    assert "Cargo.toml:2" in result.text


async def test_rust_workspace_unlinked_file_and_a_manifest_that_breaks_later(project):
    RUST.prepare(project)
    hide_rusts_library(project)
    manifest = RUST.others["Cargo.toml"]
    project.write(
        {
            "Cargo.toml": f'{manifest}[workspace]\nmembers = ["part"]\n',
            "part/Cargo.toml": manifest.replace("sample", "part"),
            "part/src/lib.rs": 'pub const X: i32 = "one";\n',
            "src/loose.rs": "pub fn f(s: String) -> (String, String) { (s, s) }\n",
        }
    )
    result = await project.call("check", paths=["part/src/lib.rs", RUST.file])
    assert [(found.file, found.code) for found in errors(result)] == [("part/src/lib.rs", "E0308")]
    assert len(project.servers()) == 1
    assert "No crate includes loose.rs" in (await unknown(project, "src/loose.rs")).text
    project.write({RUST.file: "mod loose;\n" + RUST.good})
    assert await status(project, "src/loose.rs") == "problems"
    project.write({"Cargo.toml": "[package]\nname = \n"})
    assert "Cargo.toml:2" in (await unknown(project, RUST.file)).text


@pytest.mark.extended
async def test_a_rust_file_is_not_clean_where_rustc_may_have_stopped_early(project):
    RUST.prepare(project)
    hide_rusts_library(project)
    sums = RUST.others["src/sums.rs"]
    hidden = {
        "use lost::Sum;\nstruct One;\nimpl Sum for One {}\n": 'const _: i32 = "one";\n',
        "struct Endless(Endless);\n": 'fn _f() -> i32 { "one" }\n',
        "use lost::*;\n": "fn _f() { missing() }\n",
        "fn open( {\n": 'fn _f() -> i32 { "one" }\n',
    }
    for fault, other in hidden.items():
        project.write({"src/sums.rs": sums + fault, RUST.file: RUST.good + other})
        assert "An error in src/sums.rs can stop rustc" in (await unknown(project, RUST.file)).text
    project.write({"src/sums.rs": sums + "fn _f() { Lost::run() }\n", RUST.file: RUST.good})
    assert await status(project, RUST.file) == "clean"


@pytest.mark.extended
async def test_a_rust_rename_beside_code_for_another_system(project):
    RUST.prepare(project)
    hide_rusts_library(project)
    source = """\
pub struct Walk { pub depth: i32 }
impl Walk {
    pub fn depth(&self) -> i32 { self.depth }
    #[cfg(unix)]
    pub fn open() {}
    #[cfg(windows)]
    pub fn open() {}
    #[cfg(windows)]
    pub fn deeper(&self, depth: i32) -> i32 { self.depth + depth }
}
pub fn total(a: i32) -> i32 { Walk::open(); Walk { depth: a }.depth() }
"""
    project.write({"src/sums.rs": source})

    async def rename(line, symbol):
        at = {"file_path": "src/sums.rs", "line": line, "symbol": symbol}
        return await project.call("LspEdit", kind="rename", **at, new_name="other")

    inactive = await rename(9, "deeper")
    assert inactive.reason == "no-repair" and "`cfg`" in inactive.text
    twin = await rename(5, "open")
    assert twin.status == "refused" and "src/sums.rs:7" in twin.text
    assert (await rename(3, "depth")).status == "ok"
    assert (project.root / "src/sums.rs").read_text() == source.replace("depth(", "other(")


async def test_a_rustup_proxy_without_the_component_is_not_a_server(project):
    RUST.prepare(project)
    said = "error: Unknown binary 'rust-analyzer' in official toolchain"
    project.write({"bin/rust-analyzer": f'#!/bin/sh\necho "{said}" >&2\nexit 1\n'})
    os.chmod(project.root / "bin/rust-analyzer", 0o755)
    project.env["PATH"] = f"{project.root}/bin:{project.env['PATH']}"
    result = await unknown(project, RUST.file)
    assert result.reason == "no-server-installed"
    for text in (result.text, (await project.call("doctor")).text):
        assert "rustup component add rust-analyzer" in text
        assert said in text


async def test_shell_without_shellcheck_is_unknown_with_the_cause(project):
    SHELL.prepare(project)
    project.write({SHELL.file: SHELL.bad})
    narrow_path(project, "bash-language-server", "node", "bash")
    result = await unknown(project, SHELL.file)
    assert "shellcheck, which bash-language-server needs, is not installed" in result.text

    # The server can also lose it by a setting, and then says so only in its log.
    SHELL.prepare(project)
    project.configure(
        '[[server]]\nid = "bash-language-server"\nsettings.bashIde.shellcheckPath = "gone"'
    )
    for text in (SHELL.bad, SHELL.good):
        project.write({SHELL.file: text})
        assert "ShellCheck: disabling linting" in (await unknown(project, SHELL.file)).text
