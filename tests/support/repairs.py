"""A pack with a fix, and plans made of any edits, for the tests of repairs."""

from lspgate_repairs.plans import save_plan
from lspgate_repairs.staging import Proposal, edits_of, stage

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


async def staged(project, edits):
    """The id of a plan for these edits by file, as if a server had proposed them."""
    call = await project.kernel.enter(project.caller())
    changes = {call.place.rules.to_uri(call.locate(name)): each for name, each in edits.items()}
    proposal = Proposal("An edit", "test", None, edits_of(call, {"changes": changes}))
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
