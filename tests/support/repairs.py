"""A pack with a fix, and plans made of any edits, for the tests of repairs."""

from itertools import starmap

from lspgate_repairs.plans import save_plan
from lspgate_repairs.proposals import Proposal, from_lsp
from lspgate_repairs.staging import stage

HOUSE = {
    ".lspgate/rules/house.toml": """
id = "house"
version = "1.0.0"

[[rule]]
code = "HOUSE-001"
message = "Log instead of printing."
language = "python"
pattern = "print($$$ARGS)"
fix = "logging.info($$$ARGS)"
"""
}


def edit(line, start, end, text):
    points = ({"line": line, "character": character} for character in (start, end))
    return {"range": dict(zip(("start", "end"), points, strict=True)), "newText": text}


async def staged(project, edits, before=(), after=()):
    """The id of a plan for these edits by file, as if a server had proposed them.

    Before and after them come operations: `("create", PATH)`, `("delete", PATH)` and
    `("rename", OLD, NEW)`.
    """
    call = await project.kernel.enter(project.caller())

    def uri(name):
        return call.place.rules.to_uri(call.locate(name))

    def step(kind, *names):
        keys = ("oldUri", "newUri") if kind == "rename" else ("uri",)
        return {"kind": kind, **dict(zip(keys, map(uri, names), strict=True))}

    steps = [{"textDocument": {"uri": uri(name)}, "edits": each} for name, each in edits.items()]
    steps = [*starmap(step, before), *steps, *starmap(step, after)]
    proposal = Proposal("An edit", "test", None, from_lsp(call, {"documentChanges": steps}))
    return save_plan(call, [await stage(call, proposal)])


async def applied(project, plan, index=0):
    assert plan.status == "ok", plan.text
    result = await project.call(
        "repair.apply", plan_id=plan.data["plan_id"], transaction_index=index
    )
    assert result.status == "ok", result.text
    return result


def snapshot(project):
    """Each file's bytes and inode, so that even writing the same bytes shows."""
    files = (path for path in project.root.rglob("*") if path.is_file())
    return {
        path: (path.read_bytes(), path.stat().st_ino) for path in files if ".git" not in path.parts
    }


def tree(project):
    """Each file's bytes and mode, and each folder, by name."""
    paths = (path for path in project.root.rglob("*") if ".git" not in path.parts)
    return {
        str(path.relative_to(project.root)): (path.read_bytes(), path.stat().st_mode & 0o777)
        if path.is_file()
        else None
        for path in paths
    }


async def change(project, kind, caller=None, **params):
    """`LspEdit`, which must succeed."""
    result = await project.call("LspEdit", caller, kind=kind, **params)
    assert result.status == "ok", result.text
    return result


async def refused(project, kind, **params):
    """`LspEdit`, which must fail and write nothing."""
    before = snapshot(project)
    result = await project.call("LspEdit", kind=kind, **params)
    assert result.failed and snapshot(project) == before, result.text
    assert "`lspgate " not in result.text
    return result


def text(project, name):
    return (project.root / name).read_bytes().decode()
