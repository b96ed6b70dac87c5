"""The comparisons with a release fail for what breaks a caller, and pass what only adds."""

import pytest

from compatibility import breaks, probes

STRING, INTEGER = {"type": "string"}, {"type": "integer"}


def assert_found(found, expected):
    assert list(found) == ([expected] if expected else [])


@pytest.mark.parametrize(
    ("new", "expected"),
    [
        ("a other=0 b=1 * c=None", None),
        ("a other=0 b=1 c=None d=2", None),
        ("a b=1 * c=None", "b is no longer at position 2"),
        ("a other=0 * b=1 c=None", "b is no longer at position 2"),
        ("a other=0 b=2 * c=None", "b lost its default 1"),
        ("a other=0 b=1", "c is gone"),
        ("a other=0 b=1 * c=None d", "d is newly required"),
        ("async a other=0 b=1 * c=None", "changed between async and not"),
    ],
)
def test_signatures(new, expected):
    assert_found(breaks.in_signature(["a", "_", "b=1", "*", "c=None"], new.split()), expected)


@pytest.mark.parametrize(
    "name",
    [
        "lspgate.never:Call",
        "lspgate.api:Never",
        "lspgate.api:Call.never",
        "lspgate.api:Host.folders.never",
        "lspgate.api:Host.never.state",
    ],
)
def test_a_python_name_that_is_gone(name):
    old, new = {name: probes.ATTRIBUTE}, {name: probes.python_name(name)}
    assert_found(breaks.in_each(breaks.in_signature, old, new), f"{name}: is gone")


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        (INTEGER, {"type": "number"}, None),
        (STRING, {"anyOf": [INTEGER, STRING]}, None),
        (STRING | {"required": True}, STRING, None),
        (STRING | {"enum": ["a"]}, STRING | {"enum": ["a", "b"]}, None),
        (INTEGER | {"minimum": 1}, INTEGER | {"minimum": 0}, None),
        (STRING, None, "p: is gone"),
        (STRING, STRING | {"required": True}, "p: is newly required"),
        (None, STRING | {"required": True}, "p: is newly required"),
        ({"type": "number"}, INTEGER, "p: is no longer of type number"),
        ({"anyOf": [INTEGER, STRING]}, STRING, "p: is no longer of type integer"),
        ({"items": STRING}, {"items": INTEGER}, "p: is no longer of type string"),
        ({"enum": ["a", "b"]}, {"enum": ["a"]}, "p: lost the choice b"),
        (STRING, STRING | {"enum": ["a"]}, "p: lost the choice any value"),
        (STRING, STRING | {"pattern": "^a"}, "p: has a new pattern"),
        ({"maximum": 9}, {"maximum": 8}, "p: has a narrower maximum"),
        ({"default": False}, {"default": True}, "p: lost its default False"),
        ({"properties": {"q": STRING}}, {"properties": {}}, "p: q: is gone"),
    ],
)
def test_parameters(old, new, expected):
    old, new = ({"p": part} if part else {} for part in (old, new))
    assert_found(breaks.in_parameters(old, new), expected)


@pytest.mark.parametrize(
    ("change", "expected"),
    [
        ({"positional": ["[FILE]", "[CODE ...]", "[MORE]"]}, None),
        ({"flags": {"--as": "{a,b,c}", "--new": ""}}, None),
        ({"positional": ["[FILE]"]}, "[CODE] is no longer at position 1"),
        ({"positional": ["FILE", "CODE"]}, "[CODE] is no longer at position 1"),
        ({"positional": ["FILE", "[LINE]", "[CODE]"]}, "[CODE] is no longer at position 1"),
        ({"positional": ["FILE", "[CODE]", "MORE"]}, "MORE is newly required"),
        ({"flags": {}}, "--as: is gone"),
        ({"flags": {"--as": "{a}"}}, "--as: lost the choice b"),
        ({"flags": {"--as": ""}}, "--as: changed whether it takes a value"),
        ({"required": ["--as"]}, "--as is newly required"),
    ],
)
def test_commands(change, expected):
    old = {"positional": ["FILE", "[CODE]"], "flags": {"--as": "{a,b}"}, "required": []}
    assert_found(breaks.in_command(old, old | change), expected)


@pytest.mark.parametrize(
    ("new", "expected"),
    [
        ({"text": "Reworded.", "rows": [{"id": 1, "more": 2}]}, None),
        ({"rows": [{"id": 2}]}, "rows: id: was 1, is 2"),
        ({"rows": [{}]}, "rows: id: is gone"),
        ({"rows": []}, "rows: was [{'id': 1}], is []"),
    ],
)
def test_answers(new, expected):
    assert_found(breaks.in_answer({"text": "Words.", "rows": [{"id": 1}]}, new), expected)
