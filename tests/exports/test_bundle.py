"""`export bundle`, checked by an lspgate that has never seen the workspace."""

import json

from exports.scenes import play
from support.project import Project


async def test_a_bundle_validates_elsewhere_until_any_part_is_changed(project, tmp_path):
    await play(project)
    result = await project.call("export.bundle", projectRoot=str(project.root), includeOcel=True)
    bundle = json.loads(result.text)
    assert bundle["vector"]["refused"] == result.data["vector"]["refused"] == ["Type"]
    assert bundle["graph"]["edges"] and bundle["declare"]["fitness"] == 1
    assert bundle["ocel"]["events"][-1]["id"].startswith(f"e{bundle['head']['sequence']}.")

    (tmp_path / "elsewhere").mkdir()
    other = Project(tmp_path.resolve() / "elsewhere")

    async def validate(change=lambda _: None):
        changed = json.loads(result.text)
        change(changed)
        other.write({"bundle.json": json.dumps(changed, sort_keys=True).replace(": 1.0,", ": 1,")})
        given = {"file": "bundle.json", "public_key": bundle["public_key"]}
        return await other.call("receipt.validate", **given)

    try:
        assert (await validate()).exit_code == 0
        replayed = await other.call("process.replay", ocel_path="bundle.json")
        assert replayed.data == bundle["declare"]
        for change, cause in (
            (lambda b: b["vector"]["refused"].clear(), "seal"),
            (lambda b: b["graph"]["edges"].pop(), "seal"),
            (lambda b: b["declare"].update(fitness=0.5), "seal"),
            (lambda b: b["ocel"]["events"].pop(), "seal"),
            (lambda b: b.pop("seal"), "seal"),
            (lambda b: (b.pop("seal"), b.pop("bundle")), "seal"),
            (lambda b: b.update(bundle=2), "upgrade"),
            (lambda b: b["receipts"].pop(1), "receipt 1"),
        ):
            refused = await validate(change)
            assert refused.exit_code == 1 and cause in refused.text, refused.text
    finally:
        await other.close()


async def test_the_event_log_is_left_out_unless_asked_for(project):
    written = await project.call("export.bundle", output="bundle.json")
    assert written.data["public_key"] in written.text
    assert "ocel" not in json.loads((project.root / "bundle.json").read_text())
    assert "--include-ocel" in (await project.call("process.replay", ocel_path="bundle.json")).text
