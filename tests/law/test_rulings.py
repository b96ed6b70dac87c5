"""The gate's rulings, asked of `decide` itself. test_gate.py takes each route for real."""

import posixpath
from dataclasses import replace

import pytest

from lspgate.api import Attempt, Denial, Notice
from lspgate.api.law import LawSettings
from lspgate.daemon.server import Daemon
from lspgate_law.gate import shell
from lspgate_law.gate.facts import Blockers, GateFacts, policy_of
from lspgate_law.gate.rulings import decide, stop_mark, stop_outcome


def error(file="a.py", code="HOUSE-001", andon=True, line=2):
    place = {"file": file, "line": line, "character": 1, "end_line": None, "end_character": None}
    what = {"severity": "error", "code": code, "source": "house", "message": "No."}
    return {**place, **what, "axis": "Domain", "andon": andon, "fixable": False}


REFUSAL = {"file": "a.py", "axis": "Legal", "account": "owner", "reason": "ask"}
CLEAR = Blockers()
BLOCKED = Blockers([error(code="invalid-assignment", andon=False)])
ANDON = Blockers([error()], blocking_files={"a.py"})
REFUSED = Blockers(refusals=[REFUSAL], blocking_files={"a.py"})
UNKNOWN = Blockers(unknown_reason="A pack did not load.")
DAMAGED = Blockers(unknown_reason="The chain is damaged.", damaged=True)

STRICT, REPORT = {"strict": True}, {"strict": True, "andon": "report"}
READ, EDIT, STOP = (
    Attempt("read", "Read"),
    Attempt("edit", "Edit", "write"),
    Attempt("stop", "stop"),
)
SHELL = Attempt("shell", "Bash", "write", command="true")


def ruling(attempt, blockers, settings=(), **facts):
    """Why it is denied, or "notice", or None."""
    found = decide(attempt, GateFacts(LawSettings(**dict(settings)), blockers=blockers, **facts))
    return found.data["why"] if isinstance(found, Denial) else found and "notice"


@pytest.fixture(scope="module")
def host(tmp_path_factory):
    """A daemon's, which has that daemon's own actions too."""
    return Daemon("", "", str(tmp_path_factory.mktemp("state")))._kernel


@pytest.fixture
def shell_line(host):
    def ask(line, blockers=CLEAR, **settings):
        actions = {argv: host.action_for(argv) for argv in shell.lspgate_calls(line)}
        files = [posixpath.normpath(name) for name in shell.files_handled(shell.lone(line) or [""])]
        attempt = replace(SHELL, command=line)
        return ruling(attempt, blockers, settings, shell_actions=actions, shell_files=files)

    return ask


ADMITTED = [
    *("lspgate check", "lspgate --json gate check 2>&1", ".venv/bin/lspgate agent context"),
    *("lspgate hover 'a b.py' total", "lspgate repair apply p1", "lspgate trust --help"),
    *("""lspgate tool call LspHover '{"file_path": "a.py; b"}'""", "lspgate daemon stop"),
    *("git restore a.py", "git checkout HEAD -- ./a.py", "git rm -f a.py", "rm -f a.py"),
    *("git rebase --abort", "git merge --abort", "cat a.py", "sed -n '1,20p' a.py"),
    *("sed -i 's/print(n)/pass/' a.py", "sed -i '/print/d' a.py"),
]
DENIED = [
    *("lspgate check; touch x", "lspgate check && touch x", "lspgate check | tee x", ""),
    *("lspgate check > b.py", "lspgate check $(touch x)", 'lspgate check "`touch x`"'),
    *("lspgate check\ntouch x", "lspgate check & touch x", "lspgate check <(touch x)"),
    *("lspgate-evil check", "lspgatecheck", "X=1 lspgate check", "lspgate check 'open"),
    *("lspgate server install pyright", "lspgate release attempt", "lspgate nonsense"),
    *("lspgate tool call server.install", "lspgate receipt export -o b.py", "lspgate mcp"),
    *("rm a.py b.py", "rm -r .", "rm", "git restore .", "git checkout main", "git commit -am x"),
    *("git rebase --continue", "sed -i 's/a/b/w b.py' a.py", "sed -i '1e touch x' a.py"),
    *("sed -i s/a/b/ a.py b.py", "npm uninstall left-pad", "pytest", "cat b.py"),
]


def test_shell_lines_under_the_andon(shell_line):
    assert [line for line in ADMITTED if shell_line(line, ANDON)] == []
    assert [line for line in DENIED if shell_line(line, ANDON) != "andon"] == []


FOR_PEOPLE = [
    *("lspgate trust", "lspgate off", "lspgate --json diagnostics clear a.py X --reason y"),
    *("true && lspgate admission lift", "sh -c 'lspgate receipt reseal'", "echo $(lspgate off)"),
    *("python -m lspgate off", "uvx lspgate@latest off", "A=1 env B=2 lspgate trust"),
    *("lspgate tool call diagnostics.clear '{}'", "lspgate setup claude --remove"),
    *("lspgate tool call --conversation check trust", "lspgate tool call trust $A $B"),
    """lspgate tool call tool.call '{"name": "trust"}'""",
    *("bash <<EOF\nlspgate snapshot restore x\nEOF", "if true; then lspgate off; fi"),
]
PROTECTED = [
    *("echo x >> lspgate.toml", "echo x>./lspgate.toml", "rm -rf .lspgate", "mv lspgate.toml x"),
    *("sed -i s/error/hint/ .lspgate/rules/house.toml", "cp x lspgate.toml", "tee lspgate.toml"),
    *("cat > lspgate.toml <<EOF\n[law]\nEOF", "git checkout old -- lspgate.toml"),
    *("""python -c "open('lspgate.toml', 'w')" """, "bash -c 'rm lspgate.toml'"),
    "python - <<'EOF'\nopen('lspgate.toml', 'w')\nEOF",
]
HARMLESS = [
    *("cat lspgate.toml", "grep -r HOUSE .lspgate | head", "git add lspgate.toml", "ls .lspgate"),
    *("git commit -m 'Say when to run lspgate trust in lspgate.toml'", "echo lspgate off"),
    *("cp lspgate.toml /tmp/copy", "sed -n 1p lspgate.toml", "rm not-lspgate.toml", "lspgate on"),
    "cat > NOTES.md <<'EOF'\nlspgate trust\nrm lspgate.toml\nEOF",
]


@pytest.mark.parametrize(
    ("lines", "why"),
    [(FOR_PEOPLE, "command for people"), (PROTECTED, "protected file"), (HARMLESS, None)],
)
def test_no_agent_loosens_the_law(shell_line, lines, why):
    assert [line for line in lines if shell_line(line) != why] == []


def test_only_a_forbidden_package_can_be_removed(shell_line):
    found = Blockers([error("package.json", "ANTI-LLM-SURFACE-001")])
    for line in ("npm uninstall left-pad", "yarn remove -D left-pad", "npm prune"):
        assert not shell_line(line, found, forbidden=["left-pad"])
    for line in ("npm uninstall react", "npm uninstall left-pad react", "npm install left-pad"):
        assert shell_line(line, found, forbidden=["left-pad"]) == "andon"


@pytest.mark.parametrize(
    ("blockers", "settings", "outside", "inside"),
    [
        (CLEAR, STRICT, None, None),
        (BLOCKED, STRICT, None, None),
        (ANDON, {}, "andon", None),
        (REFUSED, {}, "andon", None),
        (ANDON, REPORT, None, None),
        (UNKNOWN, {}, "notice", "notice"),
        (DAMAGED, {}, "notice", "notice"),
        (UNKNOWN, STRICT, "unknown", "unknown"),
        (DAMAGED, STRICT, "unknown", "unknown"),
    ],
)
def test_an_agents_tools(blockers, settings, outside, inside):
    assert ruling(EDIT, blockers, settings, files=["a.py"]) == inside
    assert ruling(EDIT, blockers, settings, files=["a.py", "b.py"]) == outside
    assert ruling(SHELL, blockers, settings) == outside
    assert ruling(Attempt("other", "Deploy", "write"), blockers, settings) == outside
    for looks in (READ, Attempt("other", "Search")):
        assert ruling(looks, blockers, settings) in (None, "notice")


@pytest.mark.parametrize(
    ("policy", "blockers", "settings", "outside", "inside"),
    [
        *((policy, ANDON, STRICT, None, None) for policy in ("open", "recovery", "human-only")),
        *((policy, BLOCKED, STRICT, None, None) for policy in ("waits", "navigation")),
        ("waits", ANDON, {}, "andon", None),
        ("waits", ANDON, REPORT, None, None),
        ("waits", UNKNOWN, STRICT, "notice", "notice"),
        ("waits", DAMAGED, {}, "notice", "notice"),
        ("waits", DAMAGED, STRICT, "unknown", "unknown"),
        ("navigation", ANDON, {}, "notice", "notice"),
        ("navigation", ANDON, STRICT, "andon", "notice"),
        ("navigation", ANDON, REPORT, "notice", "notice"),
        ("navigation", DAMAGED, REPORT, "notice", "notice"),
    ],
)
def test_own_actions(policy, blockers, settings, outside, inside):
    action = Attempt("action", "any")
    assert ruling(action, blockers, settings, policy=policy, files=["b.py"]) == outside
    assert ruling(action, blockers, settings, policy=policy, files=["a.py"]) == inside


def test_a_recovery_under_the_andon_edits_only_blocking_files():
    assert ruling(EDIT, ANDON, policy="recovery", files=["a.py"]) is None
    assert ruling(EDIT, ANDON, policy="recovery", files=["b.py"]) == "andon"
    assert ruling(EDIT, CLEAR, policy="recovery", files=["LSPGATE.toml"]) == "protected file"


def test_the_built_in_actions_that_are_not_open(host):
    def having(policy):
        return {name for name, action in host.actions.items() if policy_of(action) == policy}

    assert having("waits") == {"server.install"}
    assert having("recovery") == {
        *("repair.apply", "daemon.stop", "LspEdit"),
        *("change.edit", "change.fix", "change.move", "change.rename"),
    }
    assert len(having("navigation")) == 5
    assert having("human-only") == {
        *("diagnostics.clear", "admission.lift", "snapshot.restore", "receipt.reseal", "trust"),
        *("state.transition", "mesh.fire", "agent.off", "agent.setup", "account.add"),
        *("account.revoke", "sandbox.add", "sandbox.remove", "computer.pair", "computer.unpair"),
    }


@pytest.mark.parametrize(
    ("who", "why"),
    [
        ({"reader": "r"}, "reader account"),
        ({"model": "Claude-Haiku-9"}, "read-only model"),
        ({"model": "large"}, None),
    ],
)
def test_who_may_only_read(who, why):
    def ask(attempt, **facts):
        return ruling(attempt, CLEAR, {"read_only_models": ["*haiku*"]}, **who, **facts)

    action = Attempt("action", "any", "write")
    assert ask(EDIT) == ask(SHELL) == ask(action, policy="recovery") == why
    assert ask(READ) is ask(STOP) is ask(action, policy="open") is None


@pytest.mark.parametrize(
    ("blockers", "unchecked", "settings", "rulings", "outcome"),
    [
        (CLEAR, [], STRICT, [None, None], "passed"),
        (BLOCKED, [], {}, ["own errors", "notice"], "passed-with-findings"),
        (ANDON, [], REPORT, ["own errors", "notice"], "passed-with-findings"),
        (REFUSED, [], STRICT, ["notice", "notice"], "passed"),
        (Blockers(lapsed=[error()]), [], STRICT, ["notice", "notice"], "unknown"),
        (UNKNOWN, [], {}, ["notice", "notice"], "unknown"),
        (UNKNOWN, [], STRICT, ["unknown", "notice"], "unknown"),
        (CLEAR, ["Checked 1 of 9."], STRICT, ["unknown", "notice"], "unknown"),
    ],
)
def test_a_stop_and_its_repeat(blockers, unchecked, settings, rulings, outcome):
    stop = replace(STOP, unchecked=unchecked)
    earlier = [], [stop_mark(stop, blockers)]
    assert [ruling(stop, blockers, settings, refused_stops=marks) for marks in earlier] == rulings
    assert stop_outcome(stop, blockers, Notice("")) == outcome
    assert stop_outcome(stop, blockers, Denial("")) == "refused"


def test_a_stop_is_a_repeat_while_its_grounds_only_move():
    def mark(*errors, unchecked=()):
        return stop_mark(replace(STOP, unchecked=unchecked), Blockers(errors))

    assert mark(error()) == mark(error(line=9)) != mark(error(), error("b.py"))
    assert mark(unchecked=["Checked 1 of 9."]) == mark(unchecked=["Checked 5 of 9."]) != mark()
