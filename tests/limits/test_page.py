"""docs/limits.md, held to the constants in the code and to the tests that try each limit."""

import importlib
import re
import tomllib
from pathlib import Path

import pytest

from support.caps import capped
from support.toolchain import CHECKOUT

PAGE = (CHECKOUT / "docs/limits.md").read_text()
LISTED = tomllib.loads(Path(__file__).with_name("constants.toml").read_text())
ROWS = {
    name.replace("`", "").partition(" (")[0]: rest
    for name, rest in re.findall(r"(?m)^\| (.+?) \| (.*)", PAGE.partition("## Stored copies")[0])
    if name not in ("Key and default", "Of")
}
LOOKUPS = dict(re.findall(r"(?m)^- \*\*(\w+):\*\* (.*(?:\n  .*)*)", PAGE))


@pytest.fixture(scope="module")
def constants():
    """In the code, each as its module and name."""
    found = set()
    for root in ("paths", "host", "managed", "local_target", "plugins"):
        for file in (CHECKOUT / root).rglob("*.py"):
            module = ".".join(file.relative_to(CHECKOUT / root).with_suffix("").parts)
            for names in re.findall(r"(?m)^([A-Z_, ]+)(?::.*)? = ", file.read_text()):
                found |= {(module, n) for n in re.findall(r"\w*(?:MAX|LONGEST)\w*", names)}
    return found


def named(text, constants):
    for end, *names in map(str.split, text.split(",")):
        for name in names:
            found = [each for each in constants if each[0].endswith(end) and each[1] == name]
            assert len(found) == 1, f"{end} {name} in constants.toml means {found}"
            yield found[0]


def test_no_limit_is_undocumented(constants):
    listed = ",".join(text for table in LISTED.values() for text in table.values())
    assert constants - set(named(listed, constants)) == set(), "Add these to constants.toml."
    assert [kind for kind in LISTED["kinds"] if kind not in PAGE] == []


def test_each_row_states_the_values_in_the_code(constants):
    units = {"": 1, " KiB": 2**10, " MiB": 2**20, " GiB": 2**30}
    for row, text in (LISTED["rows"] | LISTED["lookups"]).items():
        numbers = re.findall(r"(\d[\d,]*)( [KMG]iB)?", (ROWS | LOOKUPS)[row])
        values = [getattr(importlib.import_module(m), name) for m, name in named(text, constants)]
        stated = {int(number.replace(",", "")) * units[unit] for number, unit in numbers}
        assert stated == {max(v.values()) if isinstance(v, dict) else v for v in values}, row


def test_each_row_is_tried():
    sources = "".join(file.read_text() for file in (CHECKOUT / "tests").rglob("test_*.py"))
    marks = re.findall(r'(?m)(?:@(?:pytest\.mark\.)?limit\((.*)|^ +tried\(\s*("[^"]*"))', sources)
    assert set(ROWS) == set(re.findall(r'"([^"]*)"', "".join(map("".join, marks))))


def test_the_caps_hold():
    with pytest.raises(MemoryError), capped():
        bytes(2**31)
    with pytest.raises(pytest.fail.Exception, match="CPU time"), capped(seconds=0.01):
        while True:
            pass
