import pytest

from lspgate_rules.packs import parse_pack
from support.places import PLACES, placed

HEAD = 'id = "house"\nversion = "1.0.0"\n'
PRINT = """
[[rule]]
code = "HOUSE-001"
severity = "error"
axis = "Domain"
message = "Log instead of printing."
why = "Standard output carries the protocol."
files = ["**/*.py"]
language = "python"
pattern = "print($$$ARGS)"
fix = "log.info($$$ARGS)"
"""
TRAILING = """
[[rule]]
code = "HOUSE-002"
severity = "warning"
message = "No star at the end."
files = ["*.sql"]
regex = 'SELECT \\*$'
"""
PACK = ".lspgate/rules/house.toml"
HOUSE = {PACK: HEAD + PRINT + TRAILING}


def rule(keys):
    return f'{HEAD}[[rule]]\ncode = "A-1"\nmessage = "No."\n{keys}\n'


def places(found):
    return [(each.code, each.line, each.character) for each in found]


@pytest.mark.parametrize("kind", PLACES)
async def test_a_pack_follows_the_disk(project, findings, kind):
    async with placed(project, kind):
        source = {"a.py": "# print(1)\ns = 'print(2)'\nprint(3, 4)\n"}
        assert await findings(source) == []
        [found] = await findings(HOUSE, "a.py")
        assert found.describe() == "a.py:3:1: error: Log instead of printing. [house HOUSE-001]"
        assert (found.end_line, found.end_character) == (3, 12)
        [found] = await findings({PACK: HEAD + PRINT.replace('"error"', '"info"')}, "a.py")
        assert found.severity == "info"
        assert await findings({PACK: None}, "a.py") == []


async def test_files_as_people_save_them(findings):
    def saved(text):
        return b"\xef\xbb\xbf" + text.replace("\n", "\r\n").encode()

    pack = {".lspgate/rules/règles maison.toml": saved(HOUSE[PACK])}
    found = await findings({**pack, "é a.py": saved("print()\ns = '😀日本'; print(s)\n")})
    assert places(found) == [("HOUSE-001", 1, 1), ("HOUSE-001", 2, 12)]
    found = await findings({"db/q.sql": saved("-- 😀\nSELECT *\nSELECT * FROM a\n")})
    assert places(found) == [("HOUSE-002", 2, 1)]


async def test_only_covered_files_get_a_part(findings):
    assert await findings({**HOUSE, "q.sql": "SELECT 1"}) == []
    assert await findings({"notes.unheard-of": "SELECT *"}) is None


async def test_exclude_and_severity(findings):
    law = '[law]\nexclude = ["vendor/**"]\nseverity = { "HOUSE-001" = "hint", '
    law += '"ANTI-LLM-SILENCE-001" = "error" }\n'
    text = "print(1)  # noqa\n"
    assert await findings({**HOUSE, "lspgate.toml": law, "vendor/x/a.py": text}) is None
    assert [each.severity for each in await findings({"a.py": text})] == ["hint", "error"]


@pytest.mark.parametrize(
    ("text", "allowed", "reported"),
    [
        ("print(1)  # lspgate: allow HOUSE-001 it is a script\n", True, True),
        ("# lspgate: allow X-1, HOUSE-001 it is a script\nprint(1)\n", True, True),
        ("print(\n    1,\n)  # lspgate: allow HOUSE-001 it is a script\n", True, True),
        ("print(1)  # lspgate: allow HOUSE-001\n", False, True),
        ("print(1)  # lspgate: allow HOUSE-002 another rule\n", False, True),
        ("x = 1  # lspgate: allow HOUSE-001 another line\nprint(1)\n", False, True),
        ("print(1)  # lspgate: allow ANTI-LLM-SILENCE-001 hush\n", False, True),
        ("print('# lspgate: allow HOUSE-001 in a string')\n", False, False),
    ],
)
async def test_allow_comments(findings, text, allowed, reported):
    codes = [each.code for each in await findings({**HOUSE, "a.py": text})]
    assert ("HOUSE-001" not in codes, "ANTI-LLM-SILENCE-001" in codes) == (allowed, reported)


async def test_where_and_constraints_narrow_a_pattern(findings):
    keys = """language = "typescript"
pattern = "console.$METHOD($$$)"
constraints = { METHOD = { regex = "^(log|debug)$" } }
where = { not = { inside = { kind = "catch_clause", stopBy = "end" } } }"""
    text = "console.log(<b/>);\nconsole.error(1);\ntry {} catch { console.log(2); }\n"
    assert places(await findings({PACK: rule(keys), "a.tsx": text})) == [("A-1", 1, 1)]
    assert await findings({"a.js": text}) == []


async def test_a_regex_cannot_run_away(findings):
    assert await findings({PACK: rule("regex = '(a+)+$'"), "a.txt": "a" * 100_000 + "!"}) == []


async def test_no_rule_applies_to_the_files_that_agents_may_not_edit(findings):
    assert await findings({PACK: rule("regex = 'No'")}) is None
    assert await findings({"lspgate.toml": "# No\n"}) is None


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("id = ", "Invalid value"),
        (HEAD.encode("utf-16"), "not saved as UTF-8"),
        ('id = "house"', "the key `version` is missing"),
        (f"format = 2\n{HEAD}", "needs a newer lspgate"),
        (rule("regexp = 'a'"), "unknown key `rule.0.regexp`"),
        (rule(""), "give either `pattern` or `regex`"),
        (rule("regex = '(?<=a)b'"), "A-1: `regex` is not valid RE2"),
        (rule("regex = '(a)'\nfix = '$2'"), "has no such group"),
        (rule("pattern = 'f()'"), "`language` must be one of bash, c,"),
        (rule("pattern = 'f()'\nlanguage = 'cobol'"), "`language` must be one of"),
        (rule("pattern = 'print('\nlanguage = 'python'"), "brackets do not pair up"),
        (rule("pattern = 'a;b'\nlanguage = 'python'"), "Multiple AST nodes"),
        (rule("pattern = 'f($A)'\nlanguage = 'go'\nfix = 'g($B)'"), "does not capture"),
        (rule("pattern = 'f()'\nlanguage = 'python'\nwhere = { kind = 'x' }"), "ast-grep rejects"),
        (rule("pattern = 'f()'\nlanguage = 'python'\nwhere = { has = 3 }"), "ast-grep rejects"),
        (rule("regex = 'a'\nfiles = ['!']"), "pattern"),
        (HEAD + PRINT + PRINT, "two rules have the code HOUSE-001"),
    ],
)
def test_a_broken_pack_says_why(text, cause):
    pack = parse_pack(PACK, text if isinstance(text, bytes) else text.encode())
    assert pack.error.startswith(f"The rule pack {PACK} did not load")
    assert cause in pack.error
    assert "backtrace" not in pack.error


async def test_a_broken_pack_leaves_the_others_working(project, findings):
    bad = ".lspgate/rules/zoo.toml"
    assert places(await findings({**HOUSE, bad: "id = ", "a.py": "print()"})) == [
        ("HOUSE-001", 1, 1)
    ]
    [found] = await findings({}, bad)
    assert (found.code, found.severity) == ("PACK-001", "warning")
    packs = (await project.call("rules.list")).data["packs"]
    assert [(pack["id"], pack["status"]) for pack in packs] == [
        ("canary", "loaded"),
        ("house", "loaded"),
        ("zoo", "error"),
    ]
    project.write({bad: HEAD.replace("house", "zoo") + PRINT})
    status = await project.call("rules.status", pack_id="zoo")
    assert (status.exit_code, status.data["pack_status"]) == (1, "error")
    assert "HOUSE-001 belongs to the pack `house`" in status.text


async def test_status_lists_rules_and_refuses_an_unknown_pack(project):
    assert len((await project.call("rules.status", pack_id="canary")).data["pack"]["rules"]) == 10
    assert (await project.call("rules.list", server_id="pyright")).data["packs"] == []
    missing = await project.call("rules.status", pack_id="house")
    assert (missing.reason, "The packs: canary" in missing.text) == ("bad-request", True)


@pytest.mark.parametrize("known_from", ["git", "loading"])
async def test_diff(project, known_from):
    project.write(HOUSE)
    if known_from == "git":
        project.commit()
    else:
        await project.call("rules.list")
        await project.close()
    newer = rule("regex = 'a'") + PRINT.replace('"error"', '"warning"')
    project.write({PACK: newer.replace("1.0.0", "1.1.0")})
    diff = await project.call("rules.diff", pack_id="house", version_a="1.0.0", version_b="1.1.0")
    assert [diff.data[key] for key in ("added", "removed", "changed")] == [
        ["A-1"],
        ["HOUSE-002"],
        ["HOUSE-001"],
    ]
    assert "~ HOUSE-001  severity: 'error' → 'warning'" in diff.text
    gone = await project.call("rules.diff", pack_id="house", version_a="0.9", version_b="1.1.0")
    assert gone.reason == "bad-request"
    assert "1.0.0, 1.1.0" in gone.text
