"""What holds after any run of events."""

import copy
import tempfile
from functools import partial
from pathlib import Path

from hypothesis import given, settings
from hypothesis import strategies as st

from lspgate.api.law import AxisStatus, Event
from lspgate_law.chain import log
from lspgate_law.conformance import AXES, STATUSES, Vector, merge, statuses
from lspgate_law.events.hooks import FIRST_HOOKS, LAST_HOOKS, run_hooks
from lspgate_law.state import State

HOOKS = [*FIRST_HOOKS, *LAST_HOOKS]
files, digests = st.sampled_from(["a", "b"]), st.sampled_from(["v1", "v2"])
axes = st.sampled_from(["Type", "Domain", "Fixture", "Legal"])
evidence = st.lists(
    st.builds(AxisStatus, st.sampled_from([*AXES, "Legal"]), st.sampled_from(STATUSES), st.just(""))
)


def finding(file, server, line):
    ruled = server == "rules"
    return {
        "file": file,
        "line": line,
        "character": 1,
        "severity": "error",
        "message": "m",
        "code": server,
        "server_id": server,
        "axis": "Domain" if ruled else "Type",
        "andon": ruled,
        "ruled": ruled,
    }


@st.composite
def events(draw):
    file, digest, axis = draw(files), draw(digests), draw(axes)
    servers = st.sampled_from(["ty", "rules"])
    findings = draw(
        st.lists(st.builds(finding, st.just(file), servers, st.integers(1, 3)), max_size=3)
    )
    charges = {file: {"digest": digest, "faults": findings}}
    verdicts = {file: {"mark": digest, "faults": findings, "silent": draw(st.lists(servers))}}
    basis = {axis: [draw(st.sampled_from(STATUSES)), ""]}
    kinds = {
        "flush": ({"documents": [], "children": []}, {"verdicts": verdicts}),
        "lapse": ({}, {"verdicts": verdicts}),
        "edit": ({}, {"charges": charges}),
        "diagnostic": ({}, {"charges": charges}),
        "survey": ({}, {"charges": charges, "mark": digest, "basis": basis}),
        "waiver": ({"file": file, "code": draw(servers), "digest": digest}, {}),
        "refusal": ({"file": file, "axis": axis, "reason": "r"}, {}),
        "lift": ({"lifted": [{"file": file, "axis": axis}]}, {}),
        "restore": ({"waivers": {}, "refusals": {}}, {}),
        "transition": ({"to_state": "shut-down"}, {}),
        "stop": ({"set": digest}, {}),
    }
    kind = draw(st.sampled_from(sorted(kinds)))
    who, outcome = draw(st.sampled_from("xy")), draw(st.sampled_from(["refused", "passed"]))
    return Event(kind, 1.5, "me", who, kind, outcome, {file: digest}, *kinds[kind], run=who)


@given(evidence, st.booleans())
def test_the_three_sets_are_disjoint_and_their_masks_agree(given_evidence, strict):
    vector = Vector(merge(given_evidence), strict).to_json()
    listed = [axis for status in STATUSES for axis in vector[status]]
    assert sorted(listed) == sorted({one.axis for one in given_evidence})
    for status in STATUSES:
        in_mask = [axis for bit, axis in enumerate(AXES) if vector[f"{status}_bits"] >> bit & 1]
        assert in_mask == [axis for axis in vector[status] if axis != "Legal"]
    assert vector["score"] == (len(vector["admitted"]) / len(listed) if listed else None)
    assert vector["admits_release"] != bool(vector["refused"] or (strict and vector["unknown"]))


@given(evidence)
def test_a_merge_never_collapses_unknown(given_evidence):
    for axis, merged in merge(given_evidence).items():
        said = {one.status for one in given_evidence if one.axis == axis}
        assert (merged.status == "admitted") == (said == {"admitted"})
        assert (merged.status == "refused") == ("refused" in said)


@given(st.lists(events(), max_size=25))
def test_unknown_leaves_only_on_evidence(run):
    state = State()
    for event in run:
        before = dict(state.axes)
        run_hooks(HOOKS, state, event)
        assert state.axes == {axis: found.status for axis, found in statuses(state).items()}
        for axis, status in state.axes.items():
            if status == "admitted":
                assert state.basis[axis][0] == "admitted"
            if before.get(axis) == "unknown" and event.kind in ("stop", "transition", "lift"):
                assert status == "unknown"


@given(st.lists(events(), max_size=25))
def test_hooks_are_pure_and_silence_drops_no_finding(run):
    state = State()
    for event in run:
        before, untouched = copy.deepcopy(state), copy.deepcopy(event)
        for hook in HOOKS:
            if hook.hears(event.kind):
                list(hook.run(state, event))
        assert (state, event) == (before, untouched)
        run_hooks(HOOKS, state, event)
        for file, verdict in event.detail.get("verdicts", {}).items():
            for owner in before.charges.keys() - {"mesh"}:
                held, kept = (s.charges.get(owner, {}).get(file) for s in (before, state))
                for server in verdict["silent"] if held else ():
                    count = [f["server_id"] for f in held["faults"]].count(server)
                    assert [f["server_id"] for f in (kept or {}).get("faults", ())].count(
                        server
                    ) == count


@settings(max_examples=30)
@given(st.lists(events(), min_size=1, max_size=20), st.integers(1, 8))
def test_replay_rebuilds_the_live_state(run, checkpoint_every):
    usual, log._CHECKPOINT_EVERY = log._CHECKPOINT_EVERY, checkpoint_every
    try:
        with tempfile.TemporaryDirectory() as folder:
            live, reopened = (
                log.Log(Path(folder, "w"), {}, partial(run_hooks, HOOKS), lambda: Event("init"))
                for _ in "ab"
            )
            # No copies are taken: a later event must leave each earlier state as it was.
            past = {live.append(event).seq: live.state for event in run}
            assert live.replay() == reopened.current().state == live.state
            assert {seq: live.replay(seq) for seq in past} == past
            live.close()
            reopened.close()
    finally:
        log._CHECKPOINT_EVERY = usual
