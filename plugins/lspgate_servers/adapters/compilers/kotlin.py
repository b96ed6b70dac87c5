"""Compiles a Kotlin project as its build does, or else with kotlinc, and prints the findings.

Usage: kotlin.py CACHE KOTLINC, in the project's root. A build runs offline, in a copy.
"""

from __future__ import annotations

import os
import re
import shutil
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple
from urllib.parse import quote, urlparse
from urllib.request import url2pathname

if TYPE_CHECKING:
    from . import jvm
else:
    sys.path.append(os.path.dirname(__file__))  # `python -I` leaves the script's folder out.
    import jvm

_GRADLE = ("settings.gradle", "settings.gradle.kts", "build.gradle", "build.gradle.kts")
_BUILDS = {*_GRADLE, "pom.xml"}
_OUTPUTS = {"build", "target", ".gradle", ".kotlin"}
_OF_KOTLINC = re.compile(r"^(.+\.kt):(\d+):(\d+): (error|warning): (.*)", re.MULTILINE)
_OF_BUILD = re.compile(
    r"^(?:e:|\[ERROR\]) (?:(file:\S+\.kt)|(.+\.kt)):[ (]*(\d+)[:, ]+(\d+)[):]* (.*)", re.MULTILINE
)


class Finding(NamedTuple):
    file: Path
    line: int
    column: int
    severity: str
    message: str


class Outcome(NamedTuple):
    found: list[Finding]
    judged: set[Path]


def with_kotlinc(root: Path, scratch: Path, kotlinc: Path) -> Outcome:
    sources = set(jvm.unbuilt(root, ".kt", _BUILDS.__contains__))
    names = "\n".join('"{}"'.format(re.sub(r'([\\"])', r"\\\1", str(s))) for s in sorted(sources))
    (scratch / "sources").write_text(names, "utf-8")
    # conda's wrapper works only in an environment that has been activated.
    inner = kotlinc.parents[1] / "libexec/kotlin/bin" / kotlinc.name
    argv = [str(inner if inner.is_file() else kotlinc), f"@{scratch / 'sources'}"]
    argv += ["-d", str(scratch / "classes"), "-Xrender-internal-diagnostic-names"]
    quick = ["-Xmx2g", "-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC", *jvm.UTF8]
    os.environ["JAVA_OPTS"] = " ".join([*quick, "-Dkotlin.message.renderer=XcodeStyle"])
    code, said = jvm.run([*argv, "-Xreport-all-warnings"], root)
    found = [
        Finding(root / file, int(line), int(column), severity, message)
        for file, line, column, severity, message in _OF_KOTLINC.findall(said)
    ]
    errors = [each for each in found if each.severity == "error"]
    if code and not errors:
        raise jvm.NoVerdict(f"kotlinc failed:\n{said}")
    _require_libraries(sources, errors)
    judged = _judged(sources, errors, has_passed=not code)
    return Outcome(found if judged else errors, judged)


def with_gradle(copy: Path) -> Outcome:
    wrapper = copy / ("gradlew.bat" if os.name == "nt" else "gradlew")
    shell = [] if os.name == "nt" else ["sh"]
    argv = [*shell, str(wrapper)] if wrapper.is_file() else [jvm.program("gradle")]
    argv += ["--offline", "--no-daemon", "--quiet", "--console=plain", "--continue", *jvm.UTF8]
    # An incremental run stops at the first files with errors. The cache spares whole modules.
    argv += ["--build-cache", "--no-configuration-cache", "-Pkotlin.incremental=false"]
    argv += ["-Pkotlin.compiler.execution.strategy=in-process"]
    script = str(Path(__file__).with_name("kotlin.gradle"))
    code, said = jvm.run([*argv, "--init-script", script, "lspgateCompile"], copy)
    cause = re.search(r"What went wrong:\s*(.*?)\* Try:", said, re.DOTALL)
    errors = _errors_of_build(code, said, "gradle testClasses", cause[1] if cause else said)
    judged: set[Path] = set()
    for state, names in re.findall(r"^lspgate (passed|failed)\t(.*)", said, re.MULTILINE):
        judged |= _judged({*map(Path, names.split("\t"))}, errors, has_passed=state == "passed")
    return Outcome(errors, judged)


def with_maven(copy: Path) -> Outcome:
    os.environ["MAVEN_OPTS"] = " ".join(jvm.UTF8)
    argv = [jvm.program("mvn"), "--offline", "--batch-mode", "-X", "-Dkotlin.compiler.daemon=false"]
    code, said = jvm.run([*argv, "test-compile"], copy)
    cause = "\n".join(re.findall(r"^\[(?:ERROR|FATAL)\] (.+)", said, re.MULTILINE)[:2])
    errors = _errors_of_build(code, said, "mvn test-compile", cause or said)
    runs = re.findall(r"Compiling Kotlin sources from \[(.*)\]", said)
    judged: set[Path] = set()
    for number, folders in enumerate(runs, 1):
        sources = {file for folder in folders.split(", ") for file in Path(folder).rglob("*.kt")}
        judged |= _judged(sources, errors, has_passed=not code or number < len(runs))
    return Outcome(errors, judged)


def _judged(sources: set[Path], errors: list[Finding], has_passed: bool) -> set[Path]:
    """Of one run of the compiler. After a syntax error it may check nothing else."""
    own = [each.message for each in errors if each.file in sources]
    is_parsed = not any(re.match(r"\[SYNTAX|Syntax error|Expecting|Unexpected", m) for m in own)
    return sources if has_passed or (own and is_parsed) else set()


def _errors_of_build(code: int, said: str, command: str, cause: str) -> list[Finding]:
    """No warnings, since a module that comes from a cache repeats none."""
    errors = [
        Finding(Path(name or url2pathname(urlparse(uri).path)), int(line), int(at), "error", text)
        for uri, name, line, at, text in _OF_BUILD.findall(said)
    ]
    if code and not errors:
        raise jvm.NoVerdict(f"The build fails offline. Run `{command}`.\n{cause}")
    return [*dict.fromkeys(errors)]


def _require_libraries(sources: set[Path], errors: list[Finding]) -> None:
    """With no build to name them, what comes from a library is not an error of the code."""
    texts = {source: source.read_text("utf-8-sig", "replace") for source in sources}
    packages = (re.findall(r"(?m)^\s*package\s+(\w+(?:\.\w+)?)", text) for text in texts.values())
    own = tuple(f"{name}." for names in packages for name in names)
    for error in errors:
        line = texts[error.file].split("\n")[error.line - 1 : error.line]
        named = re.match(r"\s*import\s+(\w+\.[\w.]*)", "".join(line))
        if named and not named[1].startswith((*own, "kotlin.", "java.")):
            raise jvm.NoVerdict(
                f"{error.file.name} imports {named[1]}, and no Gradle or Maven build says where "
                "that is. Run the project's own build."
            )


def _outputs(folder: Path) -> set[str]:
    return _OUTPUTS if any((folder / name).exists() for name in _BUILDS) else set()


def _check_in(root: Path, scratch: Path, kotlinc: Path) -> Iterator[str]:
    is_gradle = any((root / name).is_file() for name in _GRADLE)
    if is_gradle or (root / "pom.xml").is_file():
        while not is_gradle and root != root.parent and (root.parent / "pom.xml").is_file():
            root = root.parent
        built = scratch / root.name  # The name of a project defaults to its folder's.
        jvm.update_copy(root, built, _outputs)
        found, judged = with_gradle(built) if is_gradle else with_maven(built)
    else:
        built, (found, judged) = root, with_kotlinc(root, scratch, kotlinc)
    yield from (f"judged {root / f.relative_to(built)}" for f in judged if built in f.parents)
    for each in found:
        file = root / each.file.relative_to(built)
        if not file.is_file():
            raise jvm.NoVerdict(
                f"The build generates {file.name}, and it has an error: {each.message}"
            )
        code, message = re.findall(r"^(?:\[([A-Z_\d]+)\] )?(.*)", each.message)[0]
        fields = f"file={quote(str(file))},line={each.line},col={each.column},title={code}"
        yield f"::{each.severity} {fields}::{quote(message)}"


def check(root: Path, cache: Path, kotlinc: Path) -> list[str]:
    scratch = cache / "scratch"
    shutil.rmtree(scratch, ignore_errors=True)
    try:
        scratch.mkdir()
        return [*_check_in(root, scratch, kotlinc)]
    finally:
        shutil.rmtree(scratch, ignore_errors=True)


if __name__ == "__main__":
    jvm.main(check)
