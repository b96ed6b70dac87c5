"""Files that the compiler never reached are not clean."""

import pytest

from support.languages import status
from support.verified import GO, RUST

FAULT = 'pub const X: i32 = "one";\n'


async def unconfirmed(project, name):
    """The failure as the other plugins get it."""
    call = await project.kernel.enter(project.caller())
    [servers] = call.host.collect("lspgate_language_servers")
    [verdict] = await servers.verdicts(call, [call.locate(name)])
    assert [gap.reason for gap in verdict.gaps] == ["unconfirmed"], verdict.parts
    return verdict.gaps[0]


def package(name, *needs, table="dependencies"):
    manifest = RUST.others["Cargo.toml"].replace("sample", name) + f"[{table}]\n"
    manifest += "".join(f'{each} = {{ path = "../{each}" }}\n' for each in needs)
    return {f"crates/{name}/Cargo.toml": manifest, f"crates/{name}/src/lib.rs": ""}


def workspace(project, *packages):
    project.use(*RUST.groups)
    project.write({"Cargo.toml": '[workspace]\nresolver = "2"\nmembers = ["crates/*"]\n'})
    for files in packages:
        project.write(files)


@pytest.mark.extended
async def test_a_crate_behind_one_that_fails_is_unconfirmed(project):
    workspace(project, package("low"), package("mid", "low"), package("top", "mid"), package("own"))
    programs = {f"crates/{name}/src/main.rs": "fn main() {}\n" for name in ("low", "own")}
    project.write({**programs, "crates/low/src/lib.rs": FAULT})
    project.write({"crates/top/src/lib.rs": "pub fn f(s: String) -> [String; 2] { [s, s] }\n"})
    assert await status(project, "crates/low/src/lib.rs") == "problems"
    for name in ("mid/src/lib.rs", "top/src/lib.rs", "low/src/main.rs"):
        gap = await unconfirmed(project, f"crates/{name}")
        assert "`low` (crates/low/src/lib.rs)" in gap.message
        assert not gap.data
    assert await status(project, "crates/own/src/main.rs") == "clean"

    # A program that fails holds up nothing, although it bears its library's name.
    project.write({"crates/low/src/lib.rs": "", "crates/low/src/main.rs": FAULT + "fn main() {}\n"})
    assert await status(project, "crates/mid/src/lib.rs") == "clean"
    assert await status(project, "crates/top/src/lib.rs") == "problems"

    project.write({"crates/own/src/loose.rs": ""})
    assert (await unconfirmed(project, "crates/own/src/loose.rs")).data == {"outside_project": True}


@pytest.mark.extended
@pytest.mark.parametrize(
    ("culprit", "text"),
    [
        ("tool/src/lib.rs", FAULT),
        ("built/build.rs", FAULT + "fn main() {}\n"),
    ],
)
async def test_a_crate_behind_a_build_script_that_fails_is_unconfirmed(project, culprit, text):
    built = package("built", "tool", table="build-dependencies")
    workspace(project, package("tool"), built, package("user", "built"), package("own"))
    project.write({f"crates/{name}/build.rs": "fn main() {}\n" for name in ("built", "own")})
    assert await status(project, "crates/user/src/lib.rs") == "clean"
    sound = (project.root / "crates" / culprit).read_text()
    project.write({f"crates/{culprit}": text})
    for name in ("built", "user"):
        assert culprit in (await unconfirmed(project, f"crates/{name}/src/lib.rs")).message
    assert await status(project, "crates/own/src/lib.rs") == "clean"
    project.write({f"crates/{culprit}": sound})
    assert await status(project, "crates/user/src/lib.rs") == "clean"


async def test_a_go_file_that_no_build_includes_is_outside_the_project(project):
    GO.prepare(project)
    text = 'package main\n\nvar _ int = "one"\n'
    project.write({"never.go": f"//go:build never\n\n{text}", "_draft.go": text})
    project.write({"only/n.go": '//go:build never\n\npackage only\n\nvar _ int = "one"\n'})
    for name in ("never.go", "_draft.go"):
        gap = await unconfirmed(project, name)
        assert f"keep {name} out of the build" in gap.message
        assert gap.data == {"outside_project": True}
    assert await status(project, "only/n.go") != "clean"
