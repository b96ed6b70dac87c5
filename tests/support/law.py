"""A committed workspace with one house rule, and ways to look at its law from outside."""

import json
from pathlib import Path

HOUSE = """\
id = "house"
version = "1.0.0"

[[rule]]
code = "HOUSE-001"
severity = "error"
axis = "Domain"
message = "Log instead of printing."
why = "Standard output carries the protocol."
files = ["**/*.py"]
language = "python"
pattern = "print($$$ARGS)"
fix = "repr($$$ARGS)"
"""
GOOD = "def total(n: int) -> int:\n    return n\n"
PRINTS = "def total(n: int) -> int:\n    print(n)\n    return n\n"
FINE = "count: int = 1\n"
MISTYPED = 'count: int = "one"\n'


def govern(project, law="", **files):
    """Commit `a.py`, `b.py`, the house pack and a `[law]` table with these lines."""
    usual = {"a.py": GOOD, "b.py": FINE, ".lspgate/rules/house.toml": HOUSE}
    project.write({**usual, "lspgate.toml": f"[law]\n{law}\n", **files})
    project.commit()


async def gate(project, **params):
    return await project.call("gate.check", **params)


async def evidence(project, *kinds):
    """The evidence of each receipt for these kinds of event, or of all."""
    chain = (await project.call("receipt.export")).data
    receipts = [json.loads(receipt["evidence"]) for receipt in chain["receipts"]]
    return [one for one in receipts if not kinds or one["event"] in kinds]


async def andon_byte(project):
    return Path((await project.call("gate.path")).text).read_text()


def database(project):
    """The file of the project's present chain."""
    [pointer] = project.state.glob("state/law/*/law.json")
    chain = json.loads(pointer.read_text())["records"]["chain"]
    return pointer.with_name(f"{chain['discipline_id']}.sqlite3")
