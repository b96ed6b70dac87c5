"""A short differential run, and proof that its oracle and its shrinker catch a fault."""

import importlib
import subprocess
import sys
from dataclasses import replace

import pytest

from support.agents import Player
from support.toolchain import CHECKOUT


@pytest.fixture
def part(monkeypatch):
    monkeypatch.syspath_prepend(CHECKOUT)
    return lambda name: importlib.import_module(f"benchmarks.differential.{name}")


@pytest.mark.parametrize("flags", ["--steps 30", "--steps 6 --faults --seed 44"])
def test_a_short_run(flags):
    argv = [sys.executable, "-m", "benchmarks.differential", "--length=15", "--shrink=1"]
    done = subprocess.run([*argv, *flags.split()], cwd=CHECKOUT, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    assert " 0 with errors due" not in done.stdout


async def test_an_untold_error_is_caught_and_shrunk_to_one_step(part, tmp_path, monkeypatch):
    send = Player.send

    async def deaf(self, phase, **fields):
        heard = await send(self, phase, **fields)
        return replace(heard, text="") if phase == "after" else heard

    monkeypatch.setattr(Player, "send", deaf)
    checkers, missed = part("checkers"), part("judge").MISSED
    stage = part("sequences").Stage(checkers.Checker(checkers.SERVERS["ty"], tmp_path))
    [step] = await stage.shrink("1.1", [1, 2, 3], missed)
    story = "\n".join((await stage.play("1.1", [step])).story)
    assert "WRONG (missed errors): not told: " in story


async def test_shrinking_keeps_just_the_steps_that_fail_together(part):
    async def needed(steps):
        return steps.index(17) + 1 if {3, 11, 17} <= set(steps) else None

    assert await part("sequences").shrink(range(1, 26), needed) == [3, 11, 17]


def test_the_oracle_owns_by_runs_and_the_judge_tells_each_wrong_answer(part, tmp_path):
    error, judges = part("checkers").Error, part("judge")

    def errors(tree):
        return [error(path, 1, "bad", text, text) for path, text in tree.items()]

    history = part("oracle").History(errors, {"debt.py": "x  # s1"})
    history.starts["A"] = history.now
    history.record("A", {"moved.py": "x  # s1", "own.py": "y  # s2"}, head={})
    history.record("B", {**history.now, "other.py": "z  # s3"}, head={})
    due, _ = history.own("A")
    assert due.must == due.may == {("s2", "bad")}

    def problems(answer, *said):
        judge = judges.Judge()
        getattr(judge, answer)(*said, due, {tmp_path: errors(history.now)})
        return [problem.kind for problem in judge.score.problems]

    own, debt = ("own.py", 1, "bad"), ("moved.py", 1, "bad")
    assert problems("stop", [own], "") == []
    assert problems("stop", None, "") == problems("stop", [own, debt], "") == [judges.STOP]
    assert problems("stop", None, "It is unknown.") == [judges.UNKNOWN]
    assert problems("report", "own.py:1:1: error: No. [ty bad]") == []
    assert problems("report", "moved.py:1:1: error: No. [ty bad]") == [judges.MISSED, judges.BLAMED]
    assert problems("gate", {"gate": "CLEAR"}) == [judges.GATE]


def test_a_go_name_that_is_declared_twice_is_an_error_at_both_places(part):
    output = (
        "# sample/app\n"
        "app/b.go:5:6: C redeclared in this block\n"
        "\tapp/a.go:13:6: other declaration of C\n"
        "app/b.go:6:12: method C.Run already declared at app/a.go:14:12\n"
        "app/b.go:9:5: not enough arguments in call to F\n"
        "\thave ()\n"
    )
    assert [row[:3] for row in part("checkers").SERVERS["gopls"].parse(output)] == [
        ("app/b.go", 5, "DuplicateDecl"),
        ("app/a.go", 13, "DuplicateDecl"),
        ("app/b.go", 6, "DuplicateMethod"),
        ("app/b.go", 9, "WrongArgCount"),
    ]
