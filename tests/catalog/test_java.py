"""Java with Maven, with Gradle and with no build file."""

import os
import shutil
import zipfile
from pathlib import Path

import pytest

from lspgate_servers.adapters.java_server.maven import _Module
from lspgate_servers.adapters.java_server.model import NoVerdict
from lspgate_servers.adapters.java_server.tools import Tools
from support.editing import Editor
from support.java import CSV, REPORT, REPOSITORY, commons_csv, pom
from support.toolchain import program

MAIN = "package app;\n\npublic class Main {\n    int sum = lib.Sums.total(1);\n}\n"
SUMS = "package lib;\n\npublic class Sums {\n    public static int total(int a) { return a; }\n}\n"
RENAMED = SUMS.replace("total", "sum")
NEWER = """\
package app;
class Main {
    Runnable a = () -> new java.util.ArrayList<String>().forEach(s -> s.concat(s + 1));
    int b = lib.Sums.total(new StringBuilder().length());
    Object c = "".isBlank();
    Object d = "".formatted();
    java.util.HexFormat e;
    java.sql.Date f;
}
"""
"""Lines 5, 6 and 7 need Java 11, 15 and 17."""


def slow(test):
    return pytest.mark.extended(pytest.mark.timeout(1800)(test))


def errors(result):
    return [(found.file, found.line) for found in result.diagnostics if found.severity == "error"]


async def judged(project, name, **params):
    result = await project.call("LspDiagnostics", file_path=name, **params)
    assert not result.failed and result.status != "unknown", result.text
    return errors(result)


async def cause(project, name):
    result = await project.call("LspDiagnostics", file_path=name)
    assert result.status == "unknown", result.text
    return result.text


def entries(project):
    return {path for path in project.root.rglob("*") if ".git" not in path.parts}


def make_jar(project, jar):
    """Of `SUMS`, as the module `lib`."""
    sources = {"Sums.java": SUMS, "module-info.java": "module lib { exports lib; }"}
    for name, text in sources.items():
        (project.home / name).write_text(text)
    files = [project.home / name for name in sources]
    project.shell(program("javac", "java"), "--release=9", "-d", project.home, *files)
    jar.parent.mkdir(parents=True)
    with zipfile.ZipFile(jar, "w") as archive:
        for name in ("lib/Sums.class", "module-info.class"):
            archive.write(project.home / name, name)


@slow
async def test_a_maven_build_of_several_modules(project):
    commons_csv(project)
    before, record = entries(project), f"{CSV}/CSVRecord.java"
    assert await judged(project, REPORT) == await judged(project, CSV) == []
    assert [server["root"] for server in project.servers()] == [str(project.root)]

    for name, line in (("requireNonNull", "T requireNonNull(T obj)"), ("length", "(char[] ")):
        found = await project.call("LspGoToDefinition", file_path=REPORT, symbol=name, body=True)
        assert line in found.data["body"] and "return " in found.data["body"], found.text
    uses = await project.call("LspFindReferences", symbol="CSVRecord.getCharacterPosition")
    assert {found.file for found in uses.locations} == {record, REPORT}, uses.text

    # Java 11 has no records, and only that module is built for it.
    tried = (project.root / REPORT).read_text() + "record Pair(int a) {}\n"
    assert (REPORT, 16) in await judged(project, REPORT, content=tried)
    good = (project.root / record).read_text()
    bad = good.replace("long getCharacterPosition(", "long position(")
    assert await judged(project, record, content=bad) == [(REPORT, 9)]

    editor = Editor(project)
    assert errors(await editor.write({record: bad})) == [(REPORT, 9)]
    assert [own["file"] for own in (await editor.stop()).data["own"]] == [REPORT]
    assert "fixed" in (await editor.write({record: good})).text
    stop = await editor.stop()
    assert stop.data["own"] == stop.data["unchecked"] == [], stop.text
    assert entries(project) == before


@slow
async def test_a_rename_crosses_modules_and_takes_the_file_along(project):
    commons_csv(project)
    record = f"{CSV}/CSVRecord.java"
    for old, new in (("CSVRecord.getCharacterPosition", "offset"), ("CSVRecord", "Row")):
        done = await project.call("change.rename", file_path=record, symbol=old, new_name=new)
        assert done.status == "ok", done.text
    assert "(Row row)" in (project.root / REPORT).read_text()
    names = "commons-io-2.16.1.jar", "commons-codec-1.16.1.jar"
    jars = os.pathsep.join(str(next(REPOSITORY.rglob(name))) for name in names)
    project.shell("javac", "-cp", jars, "-d", project.home, *project.root.rglob("*.java"))


@slow
async def test_a_failed_import_is_unknown_with_its_cause_until_it_is_mended(project):
    project.use("java")
    main, repository = "src/main/java/app/Main.java", project.home / "repository"
    project.write({main: MAIN, ".mvn/maven.config": f"-Dmaven.repo.local={repository}\n"})
    project.write({"pom.xml": pom("app", more="<nonsense/>"), "mvnw": "touch ran\n"})
    assert "Unrecognised tag: 'nonsense'" in await cause(project, main)
    found = await project.call("LspGoToDefinition", file_path=main, symbol="total")
    assert found.status == "unknown" and "nonsense" in found.text
    project.write({"pom.xml": pom("app", "sample:sums:1")})
    assert "lacks sample:sums:jar:1. Run `mvn test-compile`" in await cause(project, main)
    make_jar(project, repository / "sample/sums/1/sums-1.jar")
    while "lacks" in (await project.call("LspDiagnostics", file_path=main)).text:
        pass
    assert await judged(project, main) == []

    test = "src/test/java/app/Trial.java"
    project.write({test: "package app;\n\nclass Trial {\n    String sum = new Main().sum;\n}\n"})
    assert await judged(project, test) == [(test, 4)]
    project.write({"notes/Draft.java": "class Draft {}\n"})
    assert "No source folder" in await cause(project, "notes/Draft.java")
    assert not (project.root / "ran").exists()


@slow
@pytest.mark.parametrize(("release", "lines"), [(8, [5, 6, 7]), (11, [6, 7])])
async def test_a_release_limits_the_library(project, release, lines):
    project.use("java")
    main, repository = "src/main/java/app/Main.java", project.home / "repository"
    make_jar(project, repository / "sample/sums/1/sums-1.jar")
    level = f"<properties><maven.compiler.release>{release}</maven.compiler.release></properties>"
    project.write({main: NEWER, ".mvn/maven.config": f"-Dmaven.repo.local={repository}\n"})
    project.write({"pom.xml": pom("app", "sample:sums:1", more=level)})
    assert await judged(project, main) == [(main, line) for line in lines]
    found = await project.call("LspGoToDefinition", file_path=main, symbol="concat", body=True)
    assert "return " in found.data["body"], found.text


@slow
@pytest.mark.parametrize(("release", "lines"), [("", []), ("11", [6, 7])])
async def test_a_module_comes_changes_and_goes(project, release, lines):
    project.use("java")
    main, module = "src/main/java/app/Main.java", "src/main/java/module-info.java"
    test, repository = "src/test/java/app/Trial.java", project.home / "repository"
    make_jar(project, repository / "sample/sums/1/sums-1.jar")
    level = f"<properties><maven.compiler.release>{release}</maven.compiler.release></properties>"
    project.write({main: NEWER, ".mvn/maven.config": f"-Dmaven.repo.local={repository}\n"})
    project.write({"pom.xml": pom("app", "sample:sums:1", more=level)})
    project.write({test: "package app;\nclass Trial { String b = new Main().b; }\n"})
    for needs, more in ((None, []), ("", [8]), ("requires java.sql;", []), (None, [])):
        if needs is None:
            (project.root / module).unlink(missing_ok=True)
        else:
            project.write({module: f"module app {{ requires lib; {needs} }}\n"})
        assert await judged(project, main) == [(main, line) for line in lines + more]
        assert await judged(project, test) == [(test, 2)]


@slow
async def test_each_gradle_project_has_its_own_library(project):
    project.use("java", "gradle")
    project.env["GRADLE_USER_HOME"] = str(project.home / "gradle")
    jdk = Path(program("javac", "jdk8")).parent.parent
    builds = {
        "old": ("compileJava.options.release = 8", [5, 6, 7]),
        "mid": ("compileJava.options.compilerArgs += ['--release', '11']", [6, 7]),
        "own": ("java.toolchain.languageVersion = JavaLanguageVersion.of(8)", [5, 6, 7]),
    }
    project.write({"settings.gradle": f"include {', '.join(map(repr, builds))}\n"})
    project.write({"gradle.properties": f"org.gradle.java.installations.paths={jdk}\n"})
    for name, (setting, _) in builds.items():
        sources = f"{name}/src/main/java"
        project.write({f"{name}/build.gradle": f"plugins {{ id 'java' }}\n{setting}\n"})
        project.write({f"{sources}/app/Main.java": NEWER, f"{sources}/lib/Sums.java": SUMS})
    for name, (_, lines) in builds.items():
        main = f"{name}/src/main/java/app/Main.java"
        assert await judged(project, main) == [(main, line) for line in lines]
    # A whole JDK 8 has this class, and `--release 8` hides it.
    for name, count in (("own", 0), ("old", 1)):
        main, text = (
            f"{name}/src/main/java/app/Main.java",
            "package app;\nclass Main { sun.misc.Unsafe a; }\n",
        )
        assert len(await judged(project, main, content=text)) == count


@slow
async def test_gradle_runs_its_wrapper_only_after_trust(project):
    project.use("java", "gradle")
    main, sums = "app/src/main/java/app/Main.java", "lib/src/main/java/lib/Sums.java"
    ran, build = project.home / "ran", "plugins { id 'java-library' }\n"
    home = f"GRADLE_USER_HOME='{project.home}/gradle'"
    project.write(
        {
            "gradlew": f"touch '{ran}'; {home} exec gradle \"$@\"\n",
            "settings.gradle": "include 'app', 'lib'\n",
            "lib/build.gradle": build,
            "app/build.gradle": build
            + "dependencies { implementation project(':lib'); testImplementation 'no:such:1' }\n",
            "app/src/test/java/Trial.java": "class Trial {}\n",
            main: MAIN,
            sums: SUMS,
        }
    )
    before = entries(project)
    assert "lspgate trust" in await cause(project, main) and not ran.exists()
    await project.call("trust")
    assert await judged(project, main) == [] and ran.exists()
    project.write({sums: RENAMED})
    assert await judged(project, main) == [(main, 4)]
    assert "no:such:1" in await cause(project, "app/src/test/java/Trial.java")
    project.write({"lib/build.gradle": "nonsense()\n"})
    assert "Could not find method nonsense()" in await cause(project, main)
    assert entries(project) == before


@slow
async def test_without_a_build_file(project):
    project.use("java")
    main, sums, old = "süß code/app/Main.java", "flat/Sums.java", "old/Main.java"
    project.write({main: "\ufeff" + MAIN.replace("\n", "\r\n"), sums: SUMS})
    project.write({old: "class Main { int one = new Main().one; }\n"})
    project.write({"Main.java": "class Main { int two = new Main().two; }\n"})
    before = entries(project)
    assert await judged(project, main) == await judged(project, old) == []
    assert await judged(project, "Main.java") == [] and entries(project) == before

    was = (project.root / sums).stat()
    project.write({sums: RENAMED})
    os.utime(project.root / sums, ns=(was.st_atime_ns, was.st_mtime_ns))
    assert await judged(project, main) == [(main, 4)]
    for text, expected in ((SUMS, []), (None, [(main, 4)]), (SUMS, [])):
        project.write({sums: text})
        assert await judged(project, main) == expected

    project.write({"old/Other.java": "class Other {}\nclass Beside {}\n"})
    project.write({old: "class Main extends Beside {}\n"})
    assert await judged(project, old) == []
    project.write({"old/Other.java": "class Other {}\n"})
    assert await judged(project, old) == [(old, 1)]

    shutil.rmtree(project.root / "flat")
    make_jar(project, project.root / "lib/sums.jar")
    assert await judged(project, main) == []


@slow
async def test_two_checkouts_of_one_name_share_nothing(project):
    project.use("java")
    callers = {}
    for top, sums in (("one", SUMS), ("two", RENAMED)):
        project.write({f"{top}/shop/app/Main.java": MAIN, f"{top}/shop/lib/Sums.java": sums})
        root = str(project.root / top / "shop")
        callers[top] = project.caller(workspace=root, directory=root)
    for top, status in (("one", "clean"), ("two", "problems"), ("one", "clean")):
        result = await project.call("LspDiagnostics", callers[top], file_path="app/Main.java")
        assert result.status == status, result.text
    homes = project.state / "cache/java/servers"
    assert len([*homes.iterdir()]) == 2
    await project.close()
    assert not [*homes.iterdir()]


def test_an_old_jdk_compiles_the_project_but_never_runs_the_server(tmp_path, monkeypatch):
    def jdk(home, version):
        (home / "bin").mkdir(parents=True)
        (home / "bin/javac").touch(0o755)
        (home / "release").write_text(f'JAVA_VERSION="{version}"\n')
        return home

    old, own = jdk(tmp_path / "old", "17.0.2"), jdk(tmp_path / "lib/jvm", "25")
    monkeypatch.setenv("JAVA_HOME", str(old))
    monkeypatch.setenv("PATH", str(old / "bin"))
    with pytest.raises(NoVerdict, match="lspgate server install jdtls"):
        Tools(str(tmp_path / "bin/jdtls"))
    (tmp_path / "libexec/jdtls/bin").mkdir(parents=True)
    (tmp_path / "libexec/jdtls/bin/jdtls.py").touch()
    tools = Tools(str(tmp_path / "bin/jdtls"))
    assert (tools.server_jdk.home, tools.jdk(11).home, tools.jdk(21).home) == (own, old, own)
    monkeypatch.setenv("JAVA_HOME", str(own))
    tools = Tools(str(tmp_path / "bin/jdtls"))
    assert (tools.jdk(17).home, tools.jdk(17, is_release=True).home) == (own, old)


@pytest.mark.parametrize("inside", ["build/plugins/plugin", "dependencies/dependency"])
def test_old_classes_count_only_where_another_language_is_compiled(tmp_path, inside):
    """They would hide that a source is gone, and many a BOM names Kotlin."""
    named = "<artifactId>kotlin-maven-plugin</artifactId>"
    for tag in reversed(inside.split("/")):
        named = f"<{tag}>{named}</{tag}>"
    output = "<build><outputDirectory>classes</outputDirectory></build>"
    (tmp_path / "1.xml").write_text(f"<project>{named}{output}</project>")
    (tmp_path / "1.tsv").write_text(str(tmp_path / "pom.xml"))
    found, is_compiled = _Module(tmp_path / "1.tsv").set("main"), inside.startswith("build")
    assert (found.jars, bool(found.unbuilt)) == ([tmp_path / "classes"] * is_compiled, is_compiled)


async def test_declarations_need_no_server(project):
    text = "class Cart {\n  Cart() {}\n  /** Adds. */\n  void add(int a) {}\n  void add() {}\n}\n"
    project.write({"Cart.java": text})

    async def body(symbol, **more):
        at = {"file_path": "Cart.java", "symbol": symbol, **more}
        return await project.call("LspGoToDefinition", **at, body=True)

    assert (await body("Cart")).data["body"] == text.strip()
    assert (await body("Cart.Cart")).data["body"].strip() == "Cart() {}"
    assert "2 meanings" in (await body("Cart.add")).text
    assert (await body("add", line=4)).data["body"] == "  /** Adds. */\n  void add(int a) {}"
