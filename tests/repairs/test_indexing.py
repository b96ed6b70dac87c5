"""A rename waits for the server's index, and for nothing else."""


async def test_pyright_is_not_indexing_while_open_files_await_a_check(project):
    project.use("base")
    project.configure("", answer_seconds=30)
    files = {"lib.py": "def f(x: int) -> int: return x\n", "app.py": "from lib import f\nf(1)\n"}
    project.write({**files, "pyrightconfig.json": "{}"})
    assert "pyright" in (await project.call("LspDiagnostics", file_path="app.py")).text
    for name, text in files.items():
        project.write({name: f"{text}f(2)\n"})
        plan = await project.call("repair.rename", uri="lib.py", symbol="f", new_name="g")
        assert plan.status == "ok", plan.text
    assert "5 edits in 2 files" in plan.text
