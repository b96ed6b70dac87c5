"""Each mistake gets its reason, its cause and a next step."""

import os

import pytest

from support.languages import TY, errors


@pytest.mark.parametrize("tool", ["LspDiagnostics", "LspDocumentSymbol"])
@pytest.mark.parametrize(
    ("path", "reason", "cause"),
    [
        ("missing.py", "unreadable", "does not exist"),
        ("pipe.py", "unreadable", "not a regular file"),
        ("binary.py", "unreadable", "binary"),
        ("large.py", "unreadable", "max_file_bytes"),
        ("notes.xyz", "not-a-known-language", ".xyz"),
        ("main.ts", "no-server-installed", "lspgate server install typescript"),
        ("../home/secret.py", "not-authorized", "outside the allowed roots"),
        ("link.py", "not-authorized", "through a link"),
    ],
)
async def test_a_file_that_cannot_be_checked(project, tool, path, reason, cause):
    project.configure("", max_file_bytes=100)
    project.write({"binary.py": b"\0\1", "large.py": "#" * 101})
    project.write({"notes.xyz": "", "main.ts": ""})
    os.mkfifo(project.root / "pipe.py")
    (project.home / "secret.py").write_text(TY.bad)
    (project.root / "link.py").symlink_to(project.home / "secret.py")
    result = await project.call(tool, file_path=path)
    assert result.reason == reason and not result.diagnostics, result.text
    assert cause in result.text
    assert result.exit_code == (3 if reason == "not-authorized" else 2)
    assert project.servers() == []


@pytest.mark.parametrize(
    ("params", "reason", "cause"),
    [
        ({"line": 2, "character": 1}, "bad-position", "has 1 line"),
        ({"line": 0, "character": 1}, "bad-position", "Count from 1"),
        ({"line": 1, "character": 40}, "bad-position", "has 14 characters"),
        ({"symbol": "nowhere"}, "bad-position", "There is no `nowhere`"),
        ({"line": 1}, "bad-request", "give `symbol`"),
        ({"symbol": "value", "column": 1}, "bad-request", "unknown parameter `column`"),
    ],
)
async def test_a_bad_position_or_parameter(project, params, reason, cause):
    project.write({"main.py": TY.good})
    result = await project.call("LspHover", file_path="main.py", **params)
    assert result.reason == reason and cause in result.text, result.text


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("[limits\n", "lspgate.toml"),
        ("[limits]\nspeed = 1\n", "unknown key `limits.speed`"),
        ('[[server]]\nid = "ty"\ntear = "primary"\n', "tear"),
        ('[[server]]\nid = "new"\n', "needs a `command`"),
        ('[languages]\npython = ["tie"]\n', "`tie`"),
    ],
)
async def test_a_broken_configuration(project, text, cause):
    project.write({"main.py": TY.good, "lspgate.toml": text})
    result = await project.call("LspDiagnostics", file_path="main.py")
    assert result.reason == "bad-config" and cause in result.text, result.text


@pytest.mark.parametrize(
    "text", ["[languages]\npython = []", '[[server]]\nid = "ty"\nenabled = false']
)
async def test_a_server_that_is_turned_off(project, text):
    project.write({"main.py": TY.bad, "lspgate.toml": text})
    result = await project.call("LspDiagnostics", file_path="main.py")
    assert result.reason in ("disabled", "no-server-installed") and result.exit_code == 2


async def test_a_linter_alone_cannot_navigate(project):
    project.use("base")
    project.write({"main.py": TY.good, "lspgate.toml": '[languages]\npython = ["ruff"]'})
    result = await project.call("LspHover", file_path="main.py", symbol="value")
    assert result.reason == "unsupported-language"


async def test_a_folder_with_a_file_that_was_not_checked_is_not_clean(project):
    project.write({"good.py": TY.good, "logo.png": b"\0", "notes.xyz": ""})
    assert (await project.call("check", paths=["."])).status == "clean"
    project.write({"main.ts": "", "bad.py": TY.bad})
    result = await project.call("check", paths=["."])
    assert result.reason == "incomplete" and "Not checked: main.ts" in result.text
    assert [found.file for found in errors(result)] == ["bad.py"]


async def test_check_takes_what_git_reports_as_changed(project):
    project.write({"old.py": TY.bad, "edited.py": TY.good, "gone.py": "", ".gitignore": "out/\n"})
    assert "not a git repository" in (await project.call("check")).text
    project.commit()
    assert (await project.call("check")).status == "ok"
    project.write(
        {"edited.py": TY.bad, "new é/a b.py": TY.bad, "out/x.py": TY.bad, "gone.py": None}
    )
    changed = await project.call("check")
    assert [found.file for found in errors(changed)] == ["edited.py", "new é/a b.py"]
    assert len(errors(await project.call("check", paths=["."]))) == 3
    assert len(errors(await project.call("check", paths=["out"]))) == 1
