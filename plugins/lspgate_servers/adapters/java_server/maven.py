"""A Maven build, as the Maven inside jdtls reads it: offline, and without running a plugin."""

from __future__ import annotations

import os
import re
import shutil
import tempfile
import zipfile
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from xml.etree.ElementTree import Element, fromstring

from .model import Jdk, NoVerdict, SourceSet, brief, generated_in, level_of, release_in, run
from .tools import Tools

_HERE = Path(__file__).parent
_RUNTIME = "org.eclipse.m2e.maven.runtime"
_ITS_LIBRARIES = (
    *("com.google.guava", "com.google.guava.failureaccess", "slf4j.api"),
    *("jakarta.inject.jakarta.inject-api", "jakarta.annotation-api"),
    *("org.apache.commons.cli", "org.apache.commons.commons-codec", "org.apache.commons.lang3"),
)
_FETCH = "Run `mvn test-compile`, which downloads what is missing."
_KINDS = ("main", "test")
_OTHER_LANGUAGES = r"kotlin|scala-|groovy|gmaven"
_GENERATES = re.compile(
    r"generate(?!-(test-)?resources)|filter-sources|proto(buf|c)|antlr|javacc|xjc|avro|wsdl|"
    + _OTHER_LANGUAGES
)


class Maven:
    def __init__(self, root: Path, tools: Tools, shared: Path, scratch: Path) -> None:
        jdk, out = tools.jdk(), Path(tempfile.mkdtemp(dir=scratch))
        top = next((at for at in (root, *root.parents) if (at / ".mvn").is_dir()), root)
        java = [
            *(str(jdk.program("java")), "-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC"),
            *("-cp", _class_path(tools, jdk, shared), f"-Dlspgate.out={out}"),
            *(f"-Dmaven.multiModuleProjectDirectory={top}", "Reactor"),
        ]
        # A file in the local repository counts, whichever mirror the user's Maven got it from.
        any_origin = "-Daether.enhancedLocalRepository.trackingFilename=lspgate.none"
        argv = [*java, "--offline", "--batch-mode", "--quiet", any_origin, *_settings(), "validate"]
        code, said = run(argv, root, jdk.home)
        if code:
            lines = re.findall(r"^\[(?:ERROR|FATAL)\] ([^\[\s].*)", said, re.MULTILINE)
            cause = brief(re.sub(r" \[?ERROR\]?|-> \[Help \d\]", "", next(iter(lines), said)))
            step = _FETCH if "offline mode" in said else "Mend the pom.xml."
            raise NoVerdict(f"Maven cannot read the build: {cause}. {step}")
        self._modules = [_Module(facts) for facts in sorted(out.glob("*.tsv"))]

    def sets(self) -> list[SourceSet]:
        return [each.set(kind) for each in self._modules if each.is_code for kind in _KINDS]


class _Module:
    def __init__(self, facts: Path) -> None:
        self._file, *lines = facts.read_text("utf-8").splitlines()
        self._facts = [line.split("\t", 2) for line in lines]
        text = facts.with_suffix(".xml").read_text("utf-8")
        self._pom = fromstring(re.sub(r' xmlns="[^"]*"', "", text))
        self.is_code = self._pom.findtext("packaging") != "pom"

    def set(self, kind: str) -> SourceSet:
        is_test, pom = kind == "test", self._pom
        scopes = ("compile", "provided", "system", *(("runtime", "test") if is_test else ()))
        facts = [(what, value) for what, scope, value in self._facts if scope in scopes]
        missing = ", ".join(value for what, value in facts if what == "missing")
        needs = [f"{value}:{what}" for what, value in facts if what in _KINDS]
        jars = [Path(value) for what, value in facts if what == "jar"]
        output = "testOutputDirectory" if is_test else "outputDirectory"
        if re.search(_OTHER_LANGUAGES, self._of_plugins("artifactId")):
            jars += self._paths(pom, f"build/{output}")
        goal = "testCompile" if is_test else "compile"
        compiler = list(self._configurations("maven-compiler-plugin", goal))

        def setting(name: str) -> str | None:
            names = [f"test{name.title()}"] * is_test + [name]
            own = (each.findtext(key) for key in names for each in compiler)
            usual = (pom.findtext(f"properties/maven.compiler.{key}") for key in names)
            return next(filter(None, (*own, *usual)), None)

        excludes = "testExcludes/*" if is_test else "excludes/*"
        arguments = " ".join(text for each in compiler for text in each.itertext())
        release = setting("release") or release_in(arguments)
        return SourceSet(
            f"{self._file}:{kind}",
            self._folders(is_test, compiler),
            [f"{self._file}:main"] * is_test + needs,
            jars,
            level_of(release or setting("source")),
            bool(release),
            arguments + " --enable-preview" * (setting("enablePreview") == "true"),
            [e.text for each in compiler[:2] for e in each.findall(excludes) if e.text],
            unbuilt="mvn test-compile" if self._lacks_generated() else None,
            fault=f"Maven's local repository lacks {brief(missing)}. {_FETCH}" if missing else None,
        )

    def _of_plugins(self, *tags: str) -> str:
        found = (each for tag in tags for each in self._pom.findall(f"build/plugins/plugin/{tag}"))
        return " ".join(each.text or "" for each in found)

    def _lacks_generated(self) -> bool:
        pom, runs = self._pom, "executions/execution"
        words = self._of_plugins("artifactId", f"{runs}/phase", f"{runs}/goals/goal")
        outputs = [at / "generated-sources" for at in self._paths(pom, "build/directory")]
        is_built = any(at.is_dir() for at in (*outputs, *self._paths(pom, "build/outputDirectory")))
        return not is_built and bool(_GENERATES.search(words))

    def _folders(self, is_test: bool, compiler: list[Element]) -> list[Path]:
        pom, test = self._pom, "test-" * is_test
        found = self._paths(
            pom, "build/testSourceDirectory" if is_test else "build/sourceDirectory"
        )
        for each in self._configurations("build-helper-maven-plugin", f"add-{test}source"):
            found += self._paths(each, "sources/*")
        for target in self._paths(pom, "build/directory"):
            found += generated_in(target / f"generated-{test}sources")
        return found

    def _configurations(self, plugin: str, goal: str) -> Iterator[Element]:
        """Of each run of a goal. Maven has merged the plugin's own into them.

        Further runs of the compiler, as for a multi-release jar, have other sources.
        """
        for each in self._pom.findall(f"build/plugins/plugin[artifactId='{plugin}']"):
            runs = each.findall(f"executions/execution/goals[goal='{goal}']/..")
            runs = [run for run in runs if run.findtext("phase") != "none"]
            usual = [run for run in runs if run.findtext("id") == f"default-{goal}"]
            for run_ in usual or runs:
                yield from run_.findall("configuration")

    def _paths(self, element: Element, where: str) -> list[Path]:
        texts = (each.text for each in element.findall(where))
        return [Path(os.path.normpath(Path(self._file).parent / t)) for t in texts if t]


def _settings() -> list[str]:
    """Those of the user's own installation of Maven, which may move the local repository."""
    program = shutil.which("mvn")
    file = Path(program).resolve().parent.parent / "conf/settings.xml" if program else None
    return ["--global-settings", str(file)] if file and file.is_file() else []


def _class_path(tools: Tools, jdk: Jdk, shared: Path) -> str:
    """Unpacks that Maven and compiles Reactor.java, once."""
    runtime = next(iter(tools.plugins(_RUNTIME)), None)
    if runtime is None:
        raise NoVerdict(f"{tools.home} lacks Maven. Run `lspgate server install jdtls`.")
    home = shared / "maven" / f"{runtime.stem.partition('_')[2]}-{jdk.level}-{_HERE.parent.name}"
    libraries = list(map(str, tools.plugins(*_ITS_LIBRARIES)))

    def class_path(folder: Path) -> str:
        return os.pathsep.join([str(folder), str(folder / "jars" / "*"), *libraries])

    if not home.is_dir():
        home.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=home.parent) as top:
            new = Path(top, "new")
            with zipfile.ZipFile(runtime) as archive:
                archive.extractall(new)
            javac = [
                str(jdk.program("javac")),
                "-proc:none",
                "-cp",
                class_path(new),
                "-d",
                str(new),
            ]
            code, said = run([*javac, _HERE / "Reactor.java"], new, jdk.home)
            if code:
                raise NoVerdict(f"The Maven in {runtime.name} cannot be used: {brief(said)}.")
            with suppress(OSError):  # Another server was quicker.
                new.rename(home)
    return class_path(home)
