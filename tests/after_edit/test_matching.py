from dataclasses import replace

from hypothesis import given
from hypothesis import strategies as st

from lspgate.api import Diagnostic
from lspgate_lsp.after_edit.imports import touched_names
from lspgate_lsp.after_edit.matching import diff, match

LINES = st.lists(st.sampled_from(["bad", "good", "fine", ""]), max_size=12)


def findings(lines):
    return [
        Diagnostic("a", number, 1, "error", "E", "tool", "wrong")
        for number, line in enumerate(lines, 1)
        if line == "bad"
    ]


@given(LINES, LINES)
def test_a_diff_rebuilds_the_new_text(old, new):
    blocks = diff(old, new)
    rebuilt = [old[a:b] if kind == "equal" else new[c:d] for kind, a, b, c, d in blocks]
    assert [line for block in rebuilt for line in block] == new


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


def test_touched_names():
    old = ["class Cart:", "    def total(", "        self,", "    ) -> int:", "        x = 1"]
    assert touched_names(old, [*old[:3], "    ) -> str:", old[4]]) == {"Cart", "total"}
    old = ["export function pay(a) {", "  const local = 1;", "}"]
    assert touched_names(old, [old[0], "  const local = 2;", "}"]) == {"pay"}
