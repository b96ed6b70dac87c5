from dataclasses import replace
from itertools import pairwise

from hypothesis import given
from hypothesis import strategies as st

from lspgate.api import Diagnostic
from lspgate_changes.blame import matching
from lspgate_changes.diff import kept_lines, merge

LINES = st.lists(st.sampled_from(["bad", "good", "fine", ""]), max_size=12)


def findings(lines):
    return [
        Diagnostic("a", number, 1, "error", "E", "tool", "wrong")
        for number, line in enumerate(lines, 1)
        if line == "bad"
    ]


def match(old_lines, old, new_lines, new, renamed=()):
    """The findings that only `new` has, and those that only `old` has."""
    versions = matching.Version(old_lines, old), matching.Version(new_lines, new)
    pairs = matching.match(*versions, renamed.__contains__)
    return [d for d in new if d not in pairs], [d for d in old if d not in pairs.values()]


@given(LINES, LINES)
def test_kept_lines_are_equal_and_in_order(old, new):
    kept = kept_lines(old, new)
    assert all(old[i] == new[j] for i, j in kept)
    assert all(a < c and b < d for (a, b), (c, d) in pairwise(kept))
    assert bool(kept) == bool(set(old) & set(new))


@given(LINES, LINES)
def test_a_merge_with_an_unchanged_side_gives_the_other(base, changed):
    assert merge(base, base, changed) == merge(base, changed, base) == changed


def test_a_merge_has_both_sides_changes():
    assert merge([*"abcde"], [*"Abcde"], [*"abcdEf"]) == [*"AbcdEf"]


@given(LINES, LINES)
def test_equal_findings_pair_off_by_count(old, new):
    fresh, gone = match(old, findings(old), new, findings(new))
    surplus = new.count("bad") - old.count("bad")
    assert (len(fresh), len(gone)) == (max(surplus, 0), max(-surplus, 0))


def test_the_added_one_of_two_equal_findings_is_the_new_one():
    old, new = ["a", "bad", "b"], ["bad", "x", "a", "bad", "b"]
    assert [found.line for found in match(old, findings(old), new, findings(new))[0]] == [1]


def test_a_message_may_change_while_the_fault_stays():
    [old] = findings(["bad"])
    reworded = replace(old, line=2, message="wrong in another way")
    assert match(["bad"], [old], ["", "bad"], [reworded]) == ([], [])
    assert match(["bad"], [old], ["", "bad"], [replace(reworded, code="F")])[0] != []


def undefined(name, line=1):
    return [Diagnostic("a", line, 1, "error", "E", "tool", f"`{name}` is not defined")]


def test_another_mistake_on_the_same_line_is_new_but_a_rename_is_not():
    versions = ["x = one"], undefined("one"), ["x = two"], undefined("two")
    assert match(*versions) == (undefined("two"), undefined("one"))
    assert match(*versions, renamed=["two"]) == ([], [])


def test_one_message_pairs_only_in_one_passage_or_on_like_lines():
    old, there = ["total = one", "a", "b"], undefined("one", 3)
    assert (
        match(old, undefined("one"), ["total = (", "one", ")", "a"], undefined("one", 2))[0] == []
    )
    assert match(old, undefined("one"), ["a", "b", "total = one + 1"], there)[0] == []
    assert match(old, undefined("one"), ["a", "b", "print(one)"], there)[0] == there


def test_an_error_that_is_fixed_where_it_stands_does_not_excuse_its_like():
    old, new = ["x = one"], ["y = one", "one = 1", "x = one"]
    assert match(old, undefined("one"), new, undefined("one"))[0] == undefined("one")
