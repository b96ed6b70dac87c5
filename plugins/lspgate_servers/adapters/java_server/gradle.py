"""A Gradle build, as the project's wrapper or the user's Gradle configures it, offline."""

from __future__ import annotations

import json
import os
import re
import shutil
import tempfile
from pathlib import Path
from typing import Any

from .model import Jdk, NoVerdict, SourceSet, brief, generated_in, level_of, release_in, run
from .tools import Tools

FILES = ("settings.gradle", "settings.gradle.kts", "build.gradle", "build.gradle.kts")
_FETCH = "Run `gradle testClasses`, which downloads what is missing."


class Gradle:
    def __init__(self, root: Path, tools: Tools, scratch: Path) -> None:
        out = os.environ["LSPGATE_OUT"] = tempfile.mkdtemp(dir=scratch)
        argv = [
            *(*_program(root), "--offline", "--no-daemon", "--quiet", "--console=plain"),
            *("--project-cache-dir", str(scratch / "gradle")),
            *("-Dorg.gradle.configuration-cache=false", "-Dorg.gradle.problems.report=false"),
            *("--init-script", str(Path(__file__).with_name("sets.gradle")), "lspgateSets"),
        ]
        code, said = run(argv, root, tools.jdk().home)
        if code:
            cause = re.search(r"\* (?:Where|What went wrong):(.*?)\* Try:", said, re.DOTALL)
            step = _FETCH if re.search("offline|was not found", said) else "Mend the build script."
            words = brief(cause[1].replace("* What went wrong:", "") if cause else said)
            raise NoVerdict(f"Gradle cannot read the build: {words}. {step}")
        files = Path(out).glob("*.json")
        self._facts = [facts for file in files for facts in json.loads(file.read_text("utf-8"))]
        self._facts.sort(key=lambda facts: facts["name"])

    def sets(self) -> list[SourceSet]:
        makers = {path: facts["name"] for facts in self._facts for path in facts["outputs"]}
        return [_set(facts, makers) for facts in self._facts]


def _set(facts: dict[str, Any], makers: dict[str, str]) -> SourceSet:
    class_path, fault = facts.get("classPath", []), facts.get("fault")
    generated = generated_in(Path(facts["generated"])) if facts["generated"] else []
    is_built = any(map(os.path.isdir, [facts["destination"], *facts["classes"]]))
    release = facts["release"] or release_in(facts["arguments"])
    return SourceSet(
        facts["name"],
        [*map(Path, facts["folders"]), *generated],
        [makers[path] for path in class_path if path in makers],
        [
            Path(path)
            for path in (*class_path, *facts["classes"])
            if path not in makers or path in facts["classes"]
        ],
        level_of(release or facts["source"]),
        bool(release),
        facts["arguments"],
        facts["excludes"],
        unbuilt="gradle testClasses" if facts["generates"] and not is_built else None,
        toolchain=Jdk(Path(facts["jdk"]), facts["jdkLevel"]) if "jdk" in facts else None,
        fault=fault and f"Gradle says: {brief(fault)}. {_FETCH}",
    )


def _program(root: Path) -> list[str]:
    """lspgate starts no server beside a wrapper before the project is trusted."""
    wrapper = root / ("gradlew.bat" if os.name == "nt" else "gradlew")
    if wrapper.is_file():
        return (
            [str(wrapper)]
            if os.name == "nt" or os.access(wrapper, os.X_OK)
            else ["sh", str(wrapper)]
        )
    program = shutil.which("gradle")
    if program is None:
        raise NoVerdict("The build has no `gradlew`, and `gradle` is not on PATH. Install Gradle.")
    return [program]
