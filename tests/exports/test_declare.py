"""The templates and the measures, against definitions that share no code with them."""

from itertools import product

import pytest
from hypothesis import given
from hypothesis import strategies as st

from lspgate_exports.mining.declare import Constraint, Model, replay
from lspgate_exports.mining.graph import Graph
from lspgate_exports.mining.loader import built_in
from lspgate_exports.mining.templates import BROKEN, TEMPLATES

# Each takes the positions of the a's, the positions of the b's, and the trace's length.
DEFINITIONS = {
    "Init": lambda a, b, n: 0 in a,
    "End": lambda a, b, n: n - 1 in a,
    "ExactlyOne": lambda a, b, n: len(a) == 1,
    "Absence": lambda a, b, n: not a,
    "Response": lambda a, b, n: all(any(j > i for j in b) for i in a),
    "ChainResponse": lambda a, b, n: all(i + 1 in b for i in a),
    "Precedence": lambda a, b, n: all(any(i < j for i in a) for j in b),
    "RespondedExistence": lambda a, b, n: not a or bool(b),
    "NotCoExistence": lambda a, b, n: not (a and b),
}
SIDES = [("a", "b"), ("a", "a"), ("ab", "c"), ("ab", "bc")]


def holds(constraint, trace):
    a, b = ([i for i, x in enumerate(trace) if x in side] for side in (constraint.a, constraint.b))
    return DEFINITIONS[constraint.template](a, b, len(trace))


def traces(longest, letters="abcd"):
    return [trace for n in range(longest + 1) for trace in product(letters, repeat=n)]


def model(*constraints):
    return Model("m", "case", tuple(constraints))


def test_there_are_nine_templates():
    assert TEMPLATES.keys() == DEFINITIONS.keys() and len(TEMPLATES) == 9


@pytest.mark.parametrize("template", DEFINITIONS)
def test_a_template_agrees_with_its_definition_on_every_short_trace(template):
    cases = {"".join(trace): trace for trace in traces(5)}
    for a, b in SIDES:
        constraint = Constraint(template, tuple(a), tuple(b))
        broken = replay(model(constraint), cases).violations.get(constraint, [])
        assert set(broken) == {id for id, trace in cases.items() if not holds(constraint, trace)}


@pytest.mark.parametrize("template", DEFINITIONS)
def test_broken_means_that_no_ending_mends_it(template):
    constraint = Constraint(template, ("a",), ("b",))
    for trace in traces(3, "abc"):
        state = "start"
        for activity in trace:
            state = constraint.step(state, activity)
        can_hold = any(holds(constraint, trace + ending) for ending in traces(2, "abc"))
        assert (state == BROKEN) != can_hold, trace


sides = st.sets(st.sampled_from("abcd"), min_size=1, max_size=2).map(lambda s: tuple(sorted(s)))
constraints = st.builds(Constraint, st.sampled_from(list(DEFINITIONS)), sides, sides)
logs = st.lists(st.text("abcde", min_size=1, max_size=30).map(tuple), min_size=1, max_size=8)


@given(st.lists(constraints, min_size=1, max_size=5, unique=True), logs)
def test_a_model_names_each_violation_with_its_case(chosen, log):
    found = replay(model(*chosen), {str(id): trace for id, trace in enumerate(log)})
    wanted = {(c, str(id)) for c in chosen for id, trace in enumerate(log) if not holds(c, trace)}
    assert {(c, id) for c, ids in found.violations.items() for id in ids} == wanted
    assert found.fitness == pytest.approx(1 - len(wanted) / (len(chosen) * len(log)))
    fits = any(all(holds(c, trace) for c in chosen) for trace in log)
    assert 0 < found.precision <= 1 if fits else found.precision is None


def test_precision_is_the_share_of_open_moves_that_are_taken():
    a, b = ("a",), ("b",)
    loose = model(Constraint("Init", a))
    # At the start only `a` is open. Then a, b and the end are, twice over, and two are taken.
    assert replay(loose, {"1": ("a", "b")}).precision == (1 + 2 + 2) / (1 + 3 + 3)
    tight = model(*loose.constraints, Constraint("ExactlyOne", a), Constraint("ExactlyOne", b))
    assert replay(tight, {"1": ("a", "b")}).precision == 1


def test_no_case_gives_no_measure():
    found = replay(built_in("compositor"), {})
    assert (found.fitness, found.precision) == (None, None)


FLUSH, DONE, ANDON = "CompositorFlush", "ScanComplete", "AndonCodePresent"
ADMITTED, BLOCKED = "CompositorFlushAdmitted", "CompositorFlushBlocked"


@pytest.mark.parametrize(
    ("name", "trace", "violated"),
    [
        ("compositor", [FLUSH, ADMITTED, DONE], []),
        ("compositor", [FLUSH, ANDON, "ForbiddenRefDetected", BLOCKED, DONE], []),
        ("compositor", [FLUSH, "CompositorFlushUnknown", DONE], []),
        ("compositor", [FLUSH, ANDON, ADMITTED, DONE], ["Response"]),
        ("compositor", [FLUSH, DONE], ["ExactlyOne"]),
        ("compositor", [FLUSH, FLUSH, ADMITTED, DONE], ["ExactlyOne"]),
        ("compositor", [ADMITTED, FLUSH, DONE], ["Init", "Precedence", "ChainResponse"]),
        ("compositor", [FLUSH, BLOCKED], ["End", "ExactlyOne", "ChainResponse"]),
        ("anti-llm", [FLUSH, "ForbiddenRefDetected", BLOCKED], ["Response"]),
        ("anti-llm", [FLUSH, "VictoryLanguageDetected", ADMITTED, DONE], ["NotCoExistence"]),
        ("anti-llm", [FLUSH, "VictoryLanguageDetected", BLOCKED, DONE], []),
    ],
)
def test_the_built_in_models(name, trace, violated):
    assert len(built_in("compositor").constraints) == 9
    found = replay(built_in(name), {"f": tuple(trace)})
    assert [constraint.template for constraint in found.violations] == violated


@given(logs)
def test_what_enters_an_activity_of_the_graph_leaves_it(log):
    graph = Graph.of({str(id): trace for id, trace in enumerate(log)})
    for activity, count in {**graph.activities, None: len(log)}.items():
        assert count == sum(n for (_, to), n in graph.edges.items() if to == activity)
        assert count == sum(n for (origin, _), n in graph.edges.items() if origin == activity)
    assert sum(graph.activities.values()) == sum(map(len, log))
