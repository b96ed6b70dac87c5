"""JSON changed in place, with another parser as the judge."""

import json

import pyjson5
from hypothesis import given, settings
from hypothesis import strategies as st

from lspgate_agents.setup.json_text import JsonText

ALL = ["comments", "trailing commas"]
WORDS = st.sampled_from(["a", "b", "é😀", "//", "/* x", ",]", '",}', "\\"])
VALUES = st.recursive(
    st.none() | st.integers(2, 4) | WORDS,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(WORDS, inner, max_size=3),
    max_leaves=8,
)
TABLES = st.dictionaries(WORDS, VALUES, max_size=3)
GAPS = st.sampled_from(["", "", " ", "\n  ", '// é, "mine]\n', "/* mine, } */", " // mine\r\n\t"])


def written(draw, value):
    if not isinstance(value, dict | list):
        return json.dumps(value, ensure_ascii=False)
    pairs = value.items() if isinstance(value, dict) else [(None, item) for item in value]
    parts = []
    for key, item in pairs:
        label = "" if key is None else f"{written(draw, key)}{draw(GAPS)}:"
        parts.append(f"{draw(GAPS)}{label}{draw(GAPS)}{written(draw, item)}{draw(GAPS)}")
    inside = ",".join(parts) + "," * bool(parts and draw(st.booleans())) + draw(GAPS)
    return f"{{{inside}}}" if isinstance(value, dict) else f"[{inside}]"


@settings(max_examples=100, derandomize=True, deadline=None)
@given(TABLES, TABLES, st.data())
def test_any_change_gives_that_value_and_keeps_every_comment(old, new, data):
    text = data.draw(GAPS) + written(data.draw, old) + data.draw(GAPS)
    assert JsonText(text, ALL).value() == old
    changed = JsonText(text, ALL).holding(new)
    assert pyjson5.decode(changed + "\n") == new
    assert changed.count("mine") == text.count("mine")
    if old:
        added = JsonText(text, ALL).holding({**old, "ours": {"list": [1]}})
        assert JsonText(added, ALL).holding(old) == text


def test_a_new_member_is_laid_out_like_its_neighbours():
    text = '{\r\n\t"a": [1], // One.\r\n}'
    assert JsonText(text, ALL).holding({"a": [1, 2], "b": {"c": 3}}) == (
        '{\r\n\t"a": [1, 2], // One.\r\n\t"b": {\r\n\t\t"c": 3\r\n\t},\r\n}'
    )
