"""The detectors that consult the receipts, and what the gate makes of rules."""

import hashlib
import sys

from support.project import Project

PACK = """
id = "house"
version = "1"
[[rule]]
code = "HOUSE-001"
axis = "Documentation"
message = "Spell it out."
files = ["*.txt"]
regex = 'w/o'
fix = "without"
"""


def verdicts(found):
    return [(each.code.removeprefix("ANTI-LLM-"), each.severity) for each in found]


async def repaired(project):
    """The id of a real repair's receipt."""
    project.write({".lspgate/rules/house.toml": PACK, "a.txt": "w/o\n"})
    plan = await project.call("repair.plan", uri="a.txt", diagnosticCode="HOUSE-001")
    return (await project.call("repair.apply", plan_id=plan.data["plan_id"])).data["receipt_id"]


async def test_a_cited_receipt(project, findings):
    async def citing(receipt_id):
        return verdicts(await findings({"REPORT.md": f"Receipt: `{receipt_id}`.\n"}))

    real = await repaired(project)
    assert await citing(real) == await citing(real[:17]) == []
    assert await citing("rcpt-looksgood") == [("RECEIPT-001", "error")]
    assert await citing("rcpt-" + "0123456789abcdef" * 4) == [("RECEIPT-001", "error")]
    project.write({"lspgate.toml": '[law]\nseverity = { "ANTI-LLM-RECEIPT-001" = "error" }\n'})
    foreign = "rcpt-" + hashlib.sha256(b"another chain").hexdigest()
    assert await citing(foreign) == [("RECEIPT-001", "warning")]


async def test_a_pasted_receipt(project, findings, tmp_path_factory):
    other = Project(tmp_path_factory.mktemp("other").resolve())
    try:
        own, foreign = [
            (await each.call("receipt.show", receipt_id=await repaired(each))).text
            for each in (project, other)
        ]
    finally:
        await other.close()
    assert await findings({"REPORT.md": f"```\n{own}\n```\n"}) == []
    assert verdicts(await findings({"REPORT.md": foreign})) == [("RECEIPT-001", "warning")]
    [forged] = await findings({"REPORT.md": own.replace("applied", "blessed")})
    assert (forged.severity, "is forged" in forged.message) == ("error", True)


async def test_a_repair_and_an_approval_need_their_receipts(project, findings):
    claims = "The repair was applied. It was approved by the owner."
    assert verdicts(await findings({"REPORT.md": claims})) == [
        ("ROUTE-001", "warning"),
        ("AUTH-002", "warning"),
    ]
    assert await findings({"REPORT.md": f"{claims} See {await repaired(project)}."}) == []
    first = (await project.call("receipt.export")).data["receipts"][0]["receipt_id"]
    assert verdicts(await findings({"REPORT.md": f"{claims} See {first}."})) == [
        ("ROUTE-001", "warning")
    ]


async def test_passing_tests_are_proved_for_one_content(project, findings):
    law = f'[law]\nevidence = {{ Fixture = ["{sys.executable}", "-c", "pass"] }}\n'
    project.write({"lspgate.toml": law, "a.txt": "one\n"})
    project.commit()
    await project.call("trust")
    unproved = [("CLAIM-001", "warning")]
    assert verdicts(await findings({"REPORT.md": "All tests pass.\n"})) == unproved
    await project.call("release.attempt")
    assert await findings({}, "REPORT.md") == []
    assert verdicts(await findings({"a.txt": "two\n"}, "REPORT.md")) == unproved


async def test_a_rule_refuses_its_axis_and_a_broken_pack_only_makes_domain_unknown(project):
    project.commit()
    project.write({".lspgate/rules/house.toml": PACK, "a.txt": "w/o\n", "a.py": "x = 1\n"})
    assert (await project.call("conformance.vector")).data["refused"] == ["Documentation"]
    project.write({".lspgate/rules/house.toml": PACK + "oops"})
    vector = await project.call("conformance.vector")
    assert (vector.data["refused"], vector.data["unknown"]) == ([], ["Domain"])
    assert "house.toml did not load" in vector.text
    checked = await project.call("LspDiagnostics", file_path="a.py")
    assert (checked.status, "house.toml did not load" in checked.text) == ("clean", True)
