import codecs

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from lspgate_repairs.edits import BadEdit, Edit, apply_edits

WORDS = st.text("a é日😀𝒳\t\x0c\x85\u2028", max_size=3)
LINES = st.lists(st.tuples(WORDS, WORDS, WORDS, st.none() | WORDS, st.sampled_from(["\n", "\r\n"])))


def units(text):
    return len(text.encode("utf-16-le")) // 2


@settings(max_examples=200)
@given(LINES, st.booleans(), st.booleans(), st.randoms(use_true_random=False))
def test_an_edit_changes_no_other_byte(lines, has_bom, ends_in_newline, random):
    """Each line is a head, a middle and a tail, and an edit may replace the middle."""
    before = after = codecs.BOM_UTF8 if has_bom else b""
    edits = []
    for number, (head, middle, tail, new, ending) in enumerate(lines):
        ending = ending if ends_in_newline or number < len(lines) - 1 else ""
        before += (head + middle + tail + ending).encode()
        after += (head + (middle if new is None else new) + tail + ending).encode()
        if new is not None:
            edits.append(Edit((number, units(head)), (number, units(head + middle)), new))
    random.shuffle(edits)
    assert apply_edits(before, edits) == after


@pytest.mark.parametrize(
    ("before", "edits", "after"),
    [
        (b"a\r\nb\r\n", [((0, 1), (0, 1), "\nc")], b"a\r\nc\r\nb\r\n"),
        (b"a\nb\r\nc", [((0, 0), (0, 0), "x\r\n"), ((2, 1), (2, 1), "\n")], b"x\na\nb\r\nc\r\n"),
        (b"a\rb\r", [((0, 0), (1, 0), "")], b"b\r"),
        (b"a", [((0, 0), (1, 0), "b\n")], b"b\n"),
        (b"", [((0, 0), (0, 0), "a\n"), ((0, 0), (0, 0), "b\n")], b"a\nb\n"),
        (b"ab", [((0, 0), (0, 1), "c"), ((0, 0), (0, 1), "c")], b"cb"),
        (b"caf\xe9 = a # \xff\n", [((0, 7), (0, 8), "b")], b"caf\xe9 = b # \xff\n"),
    ],
)
def test_line_ends_and_odd_bytes_stay(before, edits, after):
    assert apply_edits(before, [Edit(*each) for each in edits]) == after


@pytest.mark.parametrize(
    ("kind", "edits"),
    [
        ("out-of-bounds", [((9, 0), (9, 0))]),
        ("out-of-bounds", [((-1, 0), (0, 0))]),
        ("out-of-bounds", [((0, 0), (0, 5))]),
        ("out-of-bounds", [((0, 2), (0, 3))]),
        ("out-of-bounds", [((0, 1), (0, 0))]),
        ("out-of-bounds", [((1, 2), (1, 2))]),
        ("conflict", [((0, 0), (0, 3)), ((0, 1), (0, 4))]),
        ("conflict", [((0, 0), (1, 0)), ((0, 1), (0, 1))]),
    ],
)
def test_a_bad_edit_is_refused(kind, edits):
    with pytest.raises(BadEdit) as raised:
        apply_edits("a😀b\r\n".encode() + b"\xe6\x97x", [Edit(*each, "x") for each in edits])
    assert raised.value.kind == kind
