"""Records the installed release into a folder. `scripts/record_release.py` runs this in TOP."""

import asyncio
import gc
import inspect
import io
import json
import multiprocessing
import os
import re
import shutil
import sys
import tarfile
import tempfile
from importlib import import_module
from pathlib import Path

from pydantic import TypeAdapter

from compatibility import probes
from compatibility.releases import TOP, WORKSPACES, pack
from lspgate import api
from support.agents import AGENTS, Player
from support.container import Container
from support.law import HOUSE
from support.project import Project
from support.sshd import Sshd
from support.toolchain import CHECKOUT, LSPGATE

# The pages name these in their prose, and in no table.
PROSE = (
    "lspgate:connect",
    "lspgate.api:Call.config.table",
    "lspgate.api:Host.folders.state",
    "lspgate.api:Host.folders.cache",
)
# Where the pages of the first release went.
MOVED = {
    "plugins.md": "reference/python.md",
    "rules.md": "guides/rules.md",
    "http.md": "guides/http.md",
}
USER_CONFIG = f"""\
allowed_roots = ["{TOP}/quiet"]

[[server]]
id = "my"
command = ["my-ls"]
extensions = [".my"]
install = {{ npm = ["{TOP}/my-ls.tgz"] }}
"""
WORKSPACE_CONFIG = """\
[law]
read_only_models = ["*small*"]

[[server]]
id = "own"
command = ["own-ls"]
extensions = [".own"]
"""
LIB = "def f(x: int) -> int: return x\n"
APP = "from lib import f\nf(1)\n"


def section(page, heading):
    path = CHECKOUT / "docs" / page
    path = path if path.exists() else CHECKOUT / "docs" / MOVED[page]
    return path.read_text().partition(heading)[2].partition("\n## ")[0]


def code_words(text):
    return set(re.findall(r"\w+", " ".join(re.findall(r"`+([^`]+)`+", text))))


def python_names():
    documented = {}
    for row in re.findall(r"(?m)^\| `.*", section("plugins.md", "## The stable part")):
        for name in re.findall(r"`(\w+)", row.split("|")[1]):
            documented[f"lspgate.api:{name}"] = code_words(row)
    documented["lspgate.api:Part"] = {"server_id", "diagnostics", "language_server"}
    rules = code_words(section("rules.md", "## A server of your own"))
    for name in import_module("lspgate_law.rules.server").__all__:
        documented[f"lspgate_law.rules.server:{name}"] = rules
    law = import_module("lspgate_law.hookspecs")
    for name in law.__all__:
        fields = getattr(getattr(law, name), "__annotations__", ())
        documented[f"lspgate_law.hookspecs:{name}"] = set(fields)

    names = {name: probes.python_name(name) for name in PROSE}
    for name, words in documented.items():
        module, _, short = name.partition(":")
        kind = getattr(import_module(module), short)
        names[name] = probes.ATTRIBUTE
        if inspect.isclass(kind) and kind not in (api.Params, api.Table):
            names[name] = constructor(probes.python_name(name), words)
            for member in sorted(words & probes.attributes(kind)):
                found = probes.python_name(f"{name}.{member}")
                names[f"{name}.{member}"] = found
    return dict(sorted(names.items()))


def constructor(parameters, documented):
    """Its documented parameters. A class that needs any other is only ever handed to a plugin."""
    known = [word if word.partition("=")[0] in documented else "_" for word in parameters]
    needed = [word for word in parameters if word.isidentifier()]
    while known[-1:] == ["_"]:
        known.pop()
    return known if known and set(needed) <= set(known) else probes.ATTRIBUTE


def hooks():
    """By entry-point group and decorator."""
    table = section("plugins.md", "## Hooks").partition("may change in any release")[0]
    own = re.findall(r"(?m)^\| `(\w+\(.*?\))`( ᵃ)?", table)
    law = [
        (f"{name}({', '.join(inspect.signature(spec).parameters)})", "be async" in spec.__doc__)
        for name, spec in vars(import_module("lspgate_law.hookspecs")).items()
        if name.startswith("law_")
    ]
    return {
        group: {
            "mark": mark,
            "hooks": [f"{'async ' * bool(waits)}def {one}" for one, waits in rows],
        }
        for group, mark, rows in [
            ("lspgate", "lspgate.api:hookimpl", own),
            ("lspgate.law", "lspgate_law.hookspecs:lawimpl", law),
        ]
    }


def commands(project):
    if whole := project.cli("--help", "--all").stdout.partition("Global flags")[0]:
        names = re.findall(r"(?m)^  (?!lspgate )(\S+(?: \S+)?)  ", whole)
        return {words: probes.command(project, words) for words in sorted(names)}
    page = project.cli("--help").stdout  # The first release lists its verbs in one line a noun.
    single, _, nouns = page.partition("Global flags")[0].partition("\nManage")
    names = re.findall(r"(?m)^  (?!lspgate )(\S+)", single)
    for noun, verbs in re.findall(r"(?m)^  (\S+) +(.*)", nouns):
        names += [f"{noun} {verb}" for verb in verbs.split(", ")]
    return {words: probes.command(project, words) for words in sorted(names)}


async def settings(project):
    """Values for each top-level key. No command lists the keys, so the host's objects are read."""
    await project.call("tool.list")
    found = {one.key: one.shape for one in gc.get_objects() if type(one) is api.Section}
    return {
        key: probes.samples(probes.plain(TypeAdapter(found[key]).json_schema()))
        for key in sorted(found)
    }


async def interface(project):
    routes = re.findall(r"(?m)^\| `([A-Z]+ /\S*)`", section("http.md", "## Routes"))
    methods = project.json("metamodel", "reference")["methods"]
    return {
        "python": python_names(),
        "plugins": hooks(),
        "actions": dict(sorted(probes.actions(project).items())),
        "methods": {one["method"]: one["action"] for one in methods},
        "mcp": {words: probes.mcp_tools(project, words) for words in ("mcp", "mcp --repairs")},
        "commands": commands(project),
        "global flags": probes.flags_in(project.cli("--help").stdout),
        "settings": await settings(project),
        "routes": probes.routes(project, routes),
    }


def setups(project):
    written = {}
    for words in (f"setup {agent}{scope}" for agent in AGENTS for scope in ("", " --user")):
        files = map(Path, run(project, *words.split())["changed"])
        written[words] = {
            str(file): json.loads(file.read_text()) if file.suffix == ".json" else file.read_text()
            for file in files
        }
        run(project, *words.split(), "--remove")
    return written


def run(project, *argv):
    answer = project.json(*argv)
    assert answer["status"] in ("ok", "clean", "problems"), answer["text"]
    return answer


async def state(project):
    """Use every feature that stores something. test_state.py says what must come of each."""
    top = project.root.parent
    project.configure(USER_CONFIG)
    project.write({"lib.py": LIB, "app.py": APP, "noisy.py": "print(1)\n"})
    project.write({"lspgate.toml": WORKSPACE_CONFIG, ".lspgate/rules/house.toml": HOUSE})
    run(project, "rules", "list")
    newer = HOUSE.replace("1.0.0", "1.1.0").replace("Log instead", "Log, instead")
    project.write({".lspgate/rules/house.toml": newer})
    project.commit()
    committed = {
        name: (project.root / name).read_text() for name in project.git("ls-files").split()
    }
    run(project, "trust")
    (top / "exported").mkdir()
    run(project, "receipt", "export", "-o", "chain.json")
    run(project, "export", "bundle", "-o", "bundle.json")
    for name in ("chain.json", "bundle.json"):
        (project.root / name).rename(top / "exported" / name)
    archived = run(project, "receipt", "reseal")["archived"]

    token = run(project, "account", "add", "ann", "--role", "reader", "--root", ".")["token"]
    install_server(project)
    await add_places(project)
    plan = run(project, "repair", "plan", "noisy.py", "HOUSE-001")["plan_id"]
    run(project, "admission", "refuse", "app.py", "Security", "--reason", "Not audited")
    snapshot = run(project, "snapshot", "create")["snapshot_id"]
    run(project, "admission", "lift")

    await Player(project, id="small", model="a-small-model", cli=True).start()
    agent = Player(project, id="c1", cli=True)
    await agent.start()
    assert "app.py:2" in (await agent.write({"lib.py": LIB.replace("int)", "int, y: int)")})).text
    assert "waived.py:1" in (await agent.write({"waived.py": "nope\n"})).text
    await agent.end()
    run(project, "diagnostics", "clear", "waived.py", "unresolved-reference", "--reason", "Known")

    for name in WORKSPACES[1:]:
        (top / name).mkdir()
        (top / name / "lib.py").write_text(LIB)
        (top / name / "app.py").write_text(APP)
    quiet, cut = (("--workspace", str(top / name)) for name in WORKSPACES[1:])
    run(project, *quiet, "off")
    run(project, *cut, "state", "show")
    run(project, *quiet, "admission", "refuse", f"{top}/quiet/app.py", "Domain", "--reason", "No")
    rename = run(project, *cut, "repair", "rename", f"{top}/cut/lib.py", "f", "g")["plan_id"]

    questions = [
        *((name, {}) for name in ("account.list", "computer.list", "sandbox.list")),
        ("workspace.list", {}),
        ("receipt.list", {"last": 100}),
        ("receipt.validate", {}),
        ("receipt.export", {"discipline_id": archived}),
        ("snapshot.show", {"id": snapshot}),
        ("repair.show", {"plan_id": plan}),
        ("rules.diff", {"pack_id": "house", "version_a": "1.0.0", "version_b": "1.1.0"}),
    ]
    answers = {}
    for name, params in questions:
        answer = run(project, "tool", "call", name, json.dumps(params))
        answers[name] = {"params": params, "answer": answer | {"text": ""}}
    await project.close()
    dying = multiprocessing.get_context("spawn").Process(target=die_in, args=[rename])
    dying.start()
    dying.join()
    assert dying.exitcode == 9
    kept = {"token": token, "plan": plan, "snapshot": snapshot}
    return {"kept": kept, "committed": committed, "answers": answers}


def install_server(project):
    """From an npm package made here, whose program is ty."""
    manifest = {"name": "my-ls", "version": "1.0.0", "bin": {"my-ls": "run"}}
    files = {
        "package.json": json.dumps(manifest),
        "run": f"#!/bin/sh\nexec {TOP}/venv/bin/ty server\n",
    }
    with tarfile.open(f"{TOP}/my-ls.tgz", "w:gz") as archive:
        for name, text in files.items():
            entry = tarfile.TarInfo(f"package/{name}")
            entry.size, entry.mode = len(text), 0o755
            archive.addfile(entry, io.BytesIO(text.encode()))
    run(project, "server", "install", "my")


async def add_places(project):
    computer = await Sshd(project.root.with_name("computer")).start()
    container = Container(project.root.with_name("container"), project.root).start()
    try:
        for added in (await computer.pair(project), await container.attach(project)):
            assert added.status == "ok", added.text
    finally:
        await project.close()
        computer.stop()
        container.stop()


def die_in(plan):
    """Apply a plan of two files, and end the process just before it replaces the second."""
    workspace, replaced = f"{TOP}/cut", []

    def watch(event, arguments):
        if event == "os.rename" and Path(arguments[1]).name in ("lib.py", "app.py"):
            replaced.append(arguments[1])
            if len(replaced) == 2:
                os._exit(9)

    sys.addaudithook(watch)
    project = Project(Path(tempfile.mkdtemp(dir=TOP)))
    project.state = Path(TOP, "state")
    caller = project.caller(workspace=workspace, directory=workspace)
    asyncio.run(project.call("repair.apply", caller, plan_id=plan))


def stored_files():
    folders = (
        *WORKSPACES,
        "state",
        "exported",
        "computer/home/.local/share/lspgate/remote/pairings",
    )
    for path in (path for folder in folders for path in Path(TOP, folder).rglob("*")):
        is_passing = {".git", "cache"} & set(path.parts) or path.name.endswith(
            (".lock", "-wal", "-shm")
        )
        if not (path.is_dir() or is_passing):
            yield path


def dumped(value, indent="", room=100):
    """JSON that is broken into lines only where it is too wide."""
    line = json.dumps(value, ensure_ascii=False)
    if len(line) <= room or not isinstance(value, dict | list):
        return line
    inner = indent + " "
    if isinstance(value, list):
        if all(isinstance(one, str) and " " not in one for one in value):
            return line
        rows, ends = [inner + dumped(one, inner) for one in value], "[]"
    else:
        rows, ends = [f"{inner}{json.dumps(k)}: {dumped(v, inner)}" for k, v in value.items()], "{}"
    return "\n".join([ends[0], ",\n".join(rows), indent + ends[1]])


async def main(output):
    assert LSPGATE.startswith(TOP), "run scripts/record_release.py"
    project = Project(Path(TOP))
    try:
        records = {"interface": await interface(project), "setup": setups(project)}
        await project.close()
        for folder in (project.root, project.state, project.home):
            shutil.rmtree(folder)
        project = Project(Path(TOP))
        records["state"] = await state(project)
    finally:
        await project.close()
    for name, record in records.items():
        (output / f"{name}.json").write_text(dumped(record) + "\n")
    (output / "state.txt").write_text(pack(stored_files()))


if __name__ == "__main__":
    asyncio.run(main(Path(sys.argv[1])))
