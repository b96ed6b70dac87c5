"""Plans from rules and from real servers, applied."""

import pytest

from support.places import PLACES, placed
from support.repairs import HOUSE, applied, snapshot

BOM = b"\xef\xbb\xbf"


def saved(text):
    return BOM + text.replace("\n", "\r\n").encode()


@pytest.mark.parametrize("kind", PLACES)
async def test_a_rules_fix(project, kind):
    text = "import logging\ns = '😀'; print(s,  1)\nprint(\n    s,\n    2)"
    project.write({**HOUSE, "é a.py": saved(text)})
    (project.root / "é a.py").chmod(0o750)
    async with placed(project, kind):
        before = snapshot(project)
        plan = await project.call("repair.plan", uri="é a.py", diagnosticCode="HOUSE-001")
        assert snapshot(project) == before
        assert "[0] Fix all 2 findings of HOUSE-001 (2 edits in 1 file)" in plan.text
        assert "\n+s = '😀'; logging.info(s,  1)\n" in plan.text
        result = await applied(project, plan)
        fixed = text.replace("print(\n    s", "logging.info(s").replace("print", "logging.info")
        assert (project.root / "é a.py").read_bytes() == saved(fixed)
        assert (project.root / "é a.py").stat().st_mode & 0o777 == 0o750
        assert "HOUSE-001" not in [found.code for found in result.diagnostics]
        shown = await project.call("receipt.show", receipt_id=result.data["receipt_id"])
        evidence = shown.data["evidence"]
        assert plan.data["plan_id"] in evidence
        assert "logging" not in evidence


async def test_choosing_one_finding(project):
    project.write({**HOUSE, "a.py": "print(1)\nprint(2)\nprint(3)\n"})
    asked = {"uri": "a.py", "diagnosticCode": "HOUSE-001"}
    await applied(project, await project.call("repair.plan", **asked), index=3)
    point = {"line": 0, "character": 2}
    plan = await project.call("repair.plan", **asked, range={"start": point, "end": point})
    result = await applied(project, plan)
    assert (project.root / "a.py").read_text() == "logging.info(1)\nprint(2)\nlogging.info(3)\n"
    assert "It brought 1 new finding:" in result.text
    missing = await project.call("repair.plan", **asked, line=3)
    assert (missing.reason, "HOUSE-001 (line 2)" in missing.text) == ("bad-position", True)


async def test_a_regex_fix_and_a_diff_that_git_applies(project):
    pack = 'id = "a"\nversion = "1"\n[[rule]]\ncode = "A-1"\nmessage = "Use TLS."\n'
    pack += "regex = 'http://(?P<host>\\S+) (\\d)$'\nfix = 'https://${host}:$2'\n"
    project.write({".lspgate/rules/a.toml": pack, "a.txt": saved("http://a 1\nhttp://b 2")})
    plan = await project.call("repair.plan", uri="a.txt", diagnosticCode="A-1")
    shown = await project.call("repair.show", plan_id=plan.data["plan_id"])
    project.write({"fix.patch": shown.text + "\n"})
    project.git("apply", "fix.patch")
    assert (project.root / "a.txt").read_bytes() == saved("https://a:1\nhttps://b:2")


async def test_ruffs_quick_fix_but_never_its_noqa(project):
    project.use("base")
    project.configure('[languages]\npython = ["ty", "ruff"]\n')
    project.write({"a.py": saved("import os, sys\nimport re\n\nprint(missing, re)\n")})
    plan = await project.call("repair.plan", uri="a.py", diagnosticCode="F401")
    assert "noqa" not in str(plan.data)
    await applied(project, plan)
    assert (project.root / "a.py").read_bytes() == saved("import re\n\nprint(missing, re)\n")
    assert (
        await project.call("repair.plan", uri="a.py", diagnosticCode="F821")
    ).reason == "no-repair"


async def test_typescripts_quick_fix_and_rename(project):
    project.use("base")
    project.write(
        {
            "tsconfig.json": '{"compilerOptions": {"strict": true, "lib": ["es2015"]}}',
            "sum.ts": saved("export function total() { return 1; }\n"),
            "far.ts": saved("import { total } from './sum'; total();\n"),
            "use.ts": "export const n = total();\n",
        }
    )
    result = await applied(
        project, await project.call("repair.plan", uri="use.ts", diagnosticCode="2304")
    )
    assert [found for found in result.diagnostics if found.severity == "error"] == []
    await applied(
        project, await project.call("repair.plan", uri="use.ts", symbol="total", new_name="sum")
    )
    assert (project.root / "far.ts").read_bytes() == saved("import { sum } from './sum'; sum();\n")
    assert "total" not in (project.root / "use.ts").read_text()


SHOP = {
    "cart.py": saved("class Cart:\n    def total(self) -> int:\n        return 1\n"),
    "use.py": saved("from cart import Cart\n\nn = ('😀', Cart().total())\ntotal = 2\n"),
    "alias.py": "import json\n\nfrom cart import Cart as Basket\n\njson.dumps(Basket())\n",
}


@pytest.mark.parametrize("server", ["ty", "pyright"])
async def test_rename(project, server):
    project.use("base")
    project.configure(f'[languages]\npython = ["{server}"]\n')
    project.write(SHOP)

    async def rename(uri, symbol, new_name):
        return await project.call("repair.rename", uri=uri, symbol=symbol, new_name=new_name)

    result = await applied(project, await rename("cart.py", "Cart", "Trolley"))
    assert result.data["files"] == ["alias.py", "cart.py", "use.py"]
    assert (result.data["checked"], result.data["new_diagnostics"]) == (True, [])
    await applied(project, await rename("use.py", "Trolley.total", "subtotal"))
    wanted = "from cart import Trolley\n\nn = ('😀', Trolley().subtotal())\ntotal = 2\n"
    assert (project.root / "use.py").read_bytes() == saved(wanted)
    assert (await applied(project, await rename("alias.py", "Basket", "Bag"))).data["files"] == [
        "alias.py"
    ]
    assert "import Trolley as Bag" in (project.root / "alias.py").read_text()
    assert (await rename("alias.py", "dumps", "dump_it")).failed
    assert (await rename("use.py", "absent", "x")).reason == "bad-position"
    for name in ("class", "a b", "1a", ""):
        assert (await rename("use.py", "total", name)).reason == "bad-request"


@pytest.mark.parametrize("kind", PLACES)
async def test_a_rename_tells_where_the_old_name_stays(project, kind):
    project.write({**SHOP, "notes.py": "# total\ns = 'total'\n"})
    async with placed(project, kind):
        plan = await project.call("repair.rename", uri="cart.py", symbol="total", new_name="price")
        assert [(at.file, at.line) for at in plan.locations] == [("use.py", 4)]
        assert "use.py:4: total = 2" in plan.text
        assert (await applied(project, plan)).data["files"] == ["cart.py", "use.py"]


@pytest.mark.parametrize(
    "given", [{}, {"symbol": "a"}, {"diagnosticCode": "A", "symbol": "a", "new_name": "b"}]
)
async def test_a_plan_is_for_one_thing(project, given):
    result = await project.call("repair.plan", uri="a.py", **given)
    assert (result.reason, "give `diagnosticCode` to fix" in result.text) == ("bad-request", True)
