"""The tasks. Both scripts of one must read its `facts`, and leave the same files behind."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial

from benchmarks.tasks.agents import Agent, Hit

Script = Callable[[Agent], object]


@dataclass(frozen=True)
class Task:
    title: str
    corpus: str
    with_lspgate: Script
    with_grep: Script
    facts: Sequence[str] = ()
    writes: bool = False


def bodies(names: Sequence[str], agent: Agent) -> None:
    for name in names:
        agent.lspgate("definition", name, "--body")


def grep_bodies(keyword: str, names: Sequence[str], agent: Agent) -> None:
    """Each name is learnt from the body before it, so each takes a search of its own."""
    for name in names:
        hits = agent.grep(rf"{keyword} {name.rpartition('.')[2]}[<(]")
        agent.declaration(hits[0], hits[-1])


def grep_callers(name: str, depth: int, agent: Agent) -> None:
    """`git grep -p` names the function around each hit."""
    names, seen = {name}, {name}
    for _ in range(depth):
        pattern = rf"\b({'|'.join(sorted(names))})\("
        found = agent.shell('git grep -npE "$1"', pattern)
        names = set(re.findall(r"=\d+=\s*def (?!__)(\w+).*\n(?!.*def )", found)) - seen
        seen |= names


def uses_among_namesakes(name: str, agent: Agent) -> list[Hit]:
    """The line alone does not tell whose method it calls."""
    hits = agent.grep(rf"(\.|def ){name}\b")
    agent.around(hits)
    return hits


def grep_rename(agent: Agent) -> None:
    hits = uses_among_namesakes("divide", agent)
    own = [f"{n}s/\\bdivide\\b/cut_at/" for file, n, _ in hits if file == "rich/text.py"]
    agent.shell('sed -i "$1" rich/text.py', ";".join(own))
    agent.check()


_OLD = 'def get_shape(cls, lines: List[List["Segment"]])'
_NEW = 'def get_shape(cls, lines: List[List["Segment"]], pad: int)'
_CALL = "get_shape(lines)"


def _mend_calls(agent: Agent, files: Sequence[str]) -> None:
    for file in dict.fromkeys(files):
        agent.replace(file, _CALL, "get_shape(lines, 0)")


def change_signature(agent: Agent) -> None:
    rows = agent.lspgate("definition", "Segment.get_shape", "--body").splitlines()[1:]
    body = "\n".join(row.partition("\t")[2] for row in rows).replace(_OLD, _NEW)
    told = agent.lspgate("edit", "Segment.get_shape", "--replace", stdin=body)
    _mend_calls(agent, re.findall(r"^(\S+):\d+:\d+: error", told, re.M))
    agent.lspgate("gate", "check")


def grep_signature(agent: Agent) -> None:
    hits = agent.grep(r"\bget_shape\b")
    [declared] = [hit for hit in hits if "def " in hit[2]]
    agent.declaration(declared)
    agent.replace(declared[0], _OLD, _NEW)
    _mend_calls(agent, [hit[0] for hit in hits if hit != declared])
    agent.check()


_MOVED = "src/internal/util/arrRemove.ts", "src/internal/util/arrays/arrRemove.ts"


def grep_move(agent: Agent) -> None:
    importers = [file for file, _, _ in agent.grep("/arrRemove'")]
    agent.lines(_MOVED[0], range(1, 20))  # For imports of its own.
    move = f"mkdir src/internal/util/arrays && mv {' '.join(_MOVED)}"
    agent.shell(f"""{move} && sed -i "s|/arrRemove'|/arrays&|" "$@" """, *importers)
    agent.check()


_TRIED = "rich/_pick.py", "(*values: Optional[bool])", "(values: list[Optional[bool]])"


def try_change(agent: Agent) -> None:
    file, old, new = _TRIED
    agent.lspgate("definition", "pick_bool", "--body")
    agent.lspgate("check", file, "--stdin", stdin=agent.text(file).replace(old, new))


def grep_try(agent: Agent) -> None:
    file, old, new = _TRIED
    agent.declaration(agent.grep(r"def pick_bool\(")[0])
    agent.replace(file, old, new)
    agent.check()
    agent.replace(file, new, old)


def _explain(title: str, corpus: str, keyword: str, names: list[str], facts: list[str]) -> Task:
    return Task(title, corpus, partial(bodies, names), partial(grep_bodies, keyword, names), facts)


TASKS = [
    _explain(
        "Explain how text is wrapped",
        "rich",
        "def",
        ["Text.wrap", "divide_line", "chop_cells"],
        ["lines.extend(new_lines)", "return break_positions", "split_graphemes(text"],
    ),
    _explain(
        "Explain how `mergeMap` works",
        "rxjs",
        "function",
        ["mergeMap", "mergeInternals", "operate"],
        ["mergeInternals(source", "additionalFinalizer?.()", "Unable to lift"],
    ),
    Task(
        "Get a map of a folder",
        "rxjs",
        lambda agent: agent.lspgate("outline", "src/internal/scheduler"),
        lambda agent: agent.shell("cd src/internal/scheduler && git grep -E '^export '"),
        ["VirtualTimeScheduler", "intervalProvider"],
    ),
    Task(
        "List a large class's members",
        "rich",
        lambda agent: agent.lspgate("outline", "rich/table.py"),
        lambda agent: agent.shell("grep -nE '^ *(class|def) |^    \\w+: ' rich/table.py"),
        ["_collapse_widths", "add_row"],
    ),
    Task(
        "Trace callers two levels up",
        "rich",
        lambda agent: agent.lspgate("references", "ratio_reduce", "--kind=callers", "--depth=2"),
        partial(grep_callers, "ratio_reduce", 2),
        ["_collapse_widths", "__rich_measure__"],
    ),
    Task(
        "Find the uses of `Style.copy`",
        "rich",
        lambda agent: agent.lspgate("references", "Style.copy"),
        partial(uses_among_namesakes, "copy"),
        ["style.copy()"],
    ),
    Task("Try a change", "rich", try_change, grep_try, ["rich/table.py:769", "rich/pretty.py"]),
    Task("Change a signature", "rich", change_signature, grep_signature, [_CALL], writes=True),
    Task(
        "Rename `Text.divide`",
        "rich",
        lambda agent: agent.lspgate("rename", "Text.divide", "cut_at"),
        grep_rename,
        writes=True,
    ),
    Task("Move a module", "rxjs", lambda a: a.lspgate("move", *_MOVED), grep_move, writes=True),
]
