"""gopls, and files that change while it starts."""

import os
import shlex

import pytest

from support.toolchain import program

# The real `go`. Only the moment of the change is arranged: just after it has listed the files.
GO = """\
#!/bin/sh
{go} "$@"
code=$?
case "$*" in list*-json*) mkdir {once} 2>/dev/null && {change};; esac
exit $code
"""


@pytest.mark.parametrize(
    ("text", "codes"),
    [(None, ["UndeclaredName"]), ('package app\nimport "unsafe"\nvar B = unsafe.Sizeof(1)\n', [])],
    ids=["deleted", "imports"],
)
async def test_a_file_that_changes_between_its_listing_and_its_reading(project, text, codes):
    project.use("go")
    project.write({"go.mod": "module app\ngo 1.22\n", "a.go": "package app\nvar A = B\n"})
    project.write({"b.go": "package app\nvar B = 1\n"})
    go, once, new = (project.home / name for name in ("bin/go", "once", "new"))
    new.write_text(text or "")
    change = shlex.join([*(["cp", str(new)] if text else ["rm"]), str(project.root / "b.go")])
    real = shlex.quote(str(program("go", "go")))
    go.parent.mkdir(exist_ok=True)
    go.write_text(GO.format(go=real, once=shlex.quote(str(once)), change=change))
    go.chmod(0o755)
    project.env["PATH"] = f"{go.parent}{os.pathsep}{project.env['PATH']}"

    await project.call("LspDiagnostics", file_path="a.go")
    assert once.exists()
    result = await project.call("LspDiagnostics", file_path=".")
    assert result.status != "unknown", result.text
    assert [found.code for found in result.diagnostics] == codes
