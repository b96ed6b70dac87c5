"""Kotlin in a project's own build, and without one."""

import pytest

from support.scripted import check, lines

pytestmark = [pytest.mark.extended, pytest.mark.timeout(1800)]

SUMS, MAIN = "lib/src/main/kotlin/Sums é.kt", "app/src/main/kotlin/Main.kt"
OTHER, STRAY = "lib/src/main/kotlin/Other.kt", "lib/notes/Stray.kt"
SOURCES = {
    SUMS: "fun total(a: Int) = org.apache.commons.lang3.math.NumberUtils.max(a, 1)\n",
    OTHER: "val other = 1\n",
    MAIN: "\nval sum = total(1)\n",
    STRAY: "",
}
_MODULE = """plugins { id "org.jetbrains.kotlin.jvm" }
repositories { mavenCentral() }
dependencies { implementation(%s) }
"""
GRADLE = {
    "settings.gradle": 'pluginManagement { repositories { mavenCentral() } }\ninclude "lib", "app"',
    "build.gradle": 'plugins { id "org.jetbrains.kotlin.jvm" version "2.3.20" apply false }',
    "lib/build.gradle": _MODULE % '"org.apache.commons:commons-lang3:3.17.0"',
    "app/build.gradle": _MODULE % 'project(":lib")',
}


def named(tag, group, name, version):
    parts = f"<groupId>{group}</groupId><artifactId>{name}</artifactId><version>{version}</version>"
    return f"<{tag}>{parts}</{tag}>" if tag else parts


def pom(name, needs, rest=None):
    return f"""<project><modelVersion>4.0.0</modelVersion>{named("", "sample", name, 1)}
    <dependencies>{named("dependency", *needs)}</dependencies>
    {rest or named("parent", "sample", "all", 1)}</project>"""


MAVEN = {
    "pom.xml": pom(
        "all",
        ("org.jetbrains.kotlin", "kotlin-stdlib", "2.3.20"),
        f"""<packaging>pom</packaging><modules><module>lib</module><module>app</module></modules>
        <build><sourceDirectory>src/main/kotlin</sourceDirectory><plugins><plugin>
        {named("", "org.jetbrains.kotlin", "kotlin-maven-plugin", "2.3.20")}
        <executions><execution><goals><goal>compile</goal></goals></execution></executions>
        </plugin></plugins></build>""",
    ),
    "lib/pom.xml": pom("lib", ("org.apache.commons", "commons-lang3", "3.17.0")),
    "app/pom.xml": pom("app", ("sample", "lib", 1)),
}


@pytest.mark.parametrize(
    ("build", "fetch"),
    [
        (GRADLE, "gradle --no-daemon -Pkotlin.compiler.execution.strategy=in-process testClasses"),
        (MAVEN, "mvn --batch-mode -Dkotlin.compiler.daemon=false test-compile"),
    ],
    ids=["gradle", "maven"],
)
async def test_a_build_of_two_modules_with_a_library(project, build, fetch):
    project.use("kotlin", "kotlin-builds")
    # Unlike conda's, the system's JDK trusts the system's certificates.
    project.env["JAVA_HOME"] = "/usr/lib/jvm/default-java"
    project.configure("", first_answer_seconds=600, answer_seconds=600)
    project.write({**build, **SOURCES})
    project.commit()
    project.shell(*fetch.split())
    project.git("clean", "-fdxq")

    assert (await project.call("check", paths=[SUMS, MAIN])).status == "clean"
    assert "leaves this file out" in (await check(project, STRAY)).text
    project.write({SUMS: SOURCES[SUMS].replace("a: Int", "a: Int, b: Int")})
    assert lines(await check(project, MAIN)) == [2]
    assert lines(await check(project, SUMS)) == []
    project.write({SUMS: SOURCES[SUMS] + 'val wrong: Int = ""\n'})
    assert lines(await check(project, SUMS)) == [2]
    assert lines(await check(project, OTHER)) == []
    assert "did not get to this file" in (await check(project, MAIN)).text
    project.write({name: text.replace("3.17.0", "0.0.1") for name, text in build.items()})
    assert "fails offline" in (await check(project, OTHER)).text
    assert project.git("ls-files", "--others", "--directory") == ""


async def test_without_a_build_a_library_is_not_blamed_on_the_code(project):
    project.use("kotlin")
    project.write({"my é/A.kt": "\ufeffimport kotlinx.coroutines.Job\r\n"})
    result = await check(project, "my é/A.kt")
    assert result.status == "unknown" and "kotlinx.coroutines.Job" in result.text
    project.write({"my é/A.kt": "\ufeffpackage app\r\nimport app.gone\r\nval b = B().one\r\n"})
    project.write({"app/B.java": "package app; public class B { public int one; }"})
    assert lines(await check(project, "my é/A.kt")) == [2]
