"""A Maven build of two modules: the sources of Commons CSV, and a small user of them."""

import os
import shutil
import subprocess
import zipfile

from support.toolchain import TOOLS, program

REPOSITORY = TOOLS / "java/repository"
CSV = "csv/src/main/java/org/apache/commons/csv"
REPORT = "apps/report/src/main/java/report/Report.java"
_SOURCES = "org/apache/commons/commons-csv/1.11.0/commons-csv-1.11.0-sources.jar"
_REPORT = """\
package report;

import java.util.Objects;
import org.apache.commons.csv.CSVRecord;
import org.apache.commons.io.IOUtils;

public class Report {
    static long line(CSVRecord row) {
        return Objects.requireNonNull(row).getCharacterPosition();
    }

    static int size(char[] text) {
        return IOUtils.length(text);
    }
}
"""


def pom(name, *needs, modules=(), more=""):
    """Each need is `GROUP:NAME:VERSION`."""
    coordinates = "<groupId>{}</groupId><artifactId>{}</artifactId><version>{}</version>".format
    needed = "".join(f"<dependency>{coordinates(*n.split(':'))}</dependency>" for n in needs)
    listed = "".join(f"<module>{module}</module>" for module in modules)
    more += f"<packaging>pom</packaging><modules>{listed}</modules>" * bool(modules)
    own = coordinates("sample", name, 1)
    return (
        f"<project><modelVersion>4.0.0</modelVersion>{own}{more}"
        f"<dependencies>{needed}</dependencies></project>\n"
    )


def download():
    """With the machine's own Maven where it has one, which knows its mirrors and certificates."""
    if not (REPOSITORY / _SOURCES).exists():
        maven = shutil.which("mvn") or program("mvn", "java")
        env = {"JAVA_HOME": str(TOOLS / "java/conda/lib/jvm")} if str(TOOLS) in maven else {}
        get = "org.apache.maven.plugins:maven-dependency-plugin:3.6.1:get"
        wanted = "-Dartifact=org.apache.commons:commons-csv:1.11.0:jar:sources"
        argv = [maven, "-q", "-B", f"-Dmaven.repo.local={REPOSITORY}", get, wanted]
        subprocess.run(argv, cwd=TOOLS, env={**os.environ, **env}, check=True)


def commons_csv(project):
    download()
    project.use("java")
    zipfile.ZipFile(REPOSITORY / _SOURCES).extractall(project.root / "csv/src/main/java")
    shutil.rmtree(project.root / "csv/src/main/java/META-INF")
    release = "<properties><maven.compiler.release>11</maven.compiler.release></properties>"
    needs = "commons-io:commons-io:2.16.1", "commons-codec:commons-codec:1.16.1"
    project.write(
        {
            ".mvn/maven.config": f"-Dmaven.repo.local={REPOSITORY}\n",
            "pom.xml": pom("all", modules=["csv", "apps"]),
            "csv/pom.xml": pom("csv", *needs),
            "apps/pom.xml": pom("apps", modules=["report"]),
            "apps/report/pom.xml": pom("report", "sample:csv:1", more=release),
            REPORT: _REPORT,
        }
    )
    project.commit()
