"""Work for the exports to tell of: a played conversation, and logs as other tools write them."""

import json

from support.agents import Player
from support.law import HOUSE

CART = '''"""A shopping cart."""

import logging

log = logging.getLogger(__name__)


def total(prices: list[int]) -> int:
    return sum(prices)
'''
CHECKOUT = """from cart import total


def checkout(prices: list[int]) -> str:
    return f"Pay {total(prices)}"
"""


async def play(project, id="add-discounts"):
    """An agent breaks a house rule, is denied, repairs it, and stops with a type error left."""
    project.write({"cart.py": CART, "checkout.py": CHECKOUT, ".lspgate/rules/house.toml": HOUSE})
    project.commit()
    agent = Player(project, "claude", id)
    await agent.start()
    await agent.write({"cart.py": CART.replace("    return", '    print("total")\n    return')})
    assert (await agent.shell("git commit -am discounts")).denied
    caller = project.caller(conversation=id)
    plan = await project.call("repair.plan", caller, uri="cart.py", diagnosticCode="HOUSE-001")
    applied = await project.call("repair.apply", caller, plan_id=plan.data["plan_id"])
    assert not applied.failed, applied.text
    text = (project.root / "cart.py").read_text()
    await agent.write({"cart.py": text.replace("list[int])", "list[int], discount: int)")})
    assert (await agent.stop()).denied
    return agent


def foreign_log(cases, object_type="flush"):
    """An OCEL 2.0 document with one object for each case, whose events take turns."""
    steps = sorted((n, id, name) for id, trace in cases.items() for n, name in enumerate(trace))
    events = [
        {
            "id": f"{id}-{n}",
            "type": name,
            "time": f"2026-01-05T10:00:{n:02}Z",
            "attributes": [],
            "relationships": [{"objectId": id, "qualifier": "in"}],
        }
        for n, id, name in steps
    ]
    return {
        "objectTypes": [{"name": object_type, "attributes": []}],
        "eventTypes": [{"name": name, "attributes": []} for name in sorted({s[2] for s in steps})],
        "objects": [{"id": id, "type": object_type} for id in cases],
        "events": events,
    }


def write_log(project, cases, object_type="flush"):
    project.write({"log.json": json.dumps(foreign_log(cases, object_type), indent=1)})
    return "log.json"
