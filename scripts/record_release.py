"""Record a release for tests/compatibility: its interface, and a state folder that it wrote.

    .venv/bin/python scripts/record_release.py COMMIT

The release is installed and run in /srv/example, a folder that only bubblewrap shows, so that the
records hold no path of this machine. It needs `make tools` and a package index.
"""

import argparse
import getpass
import re
import shutil
import socket
import subprocess
import sys
import tempfile
from pathlib import Path

CHECKOUT = Path(__file__).resolve().parents[1]
RECORDS = CHECKOUT / "tests/compatibility"
TOP = "/srv/example"


def git(*arguments: str) -> bytes:
    return subprocess.check_output(["git", "-C", CHECKOUT, *arguments])


def record(commit: str, top: Path) -> Path:
    """Returns the folder with the records."""
    source, output = top / "source", top / "records"
    source.mkdir()
    output.mkdir()
    subprocess.run(["tar", "-x", "-C", source], input=git("archive", commit), check=True)
    (source / ".tools").symlink_to((CHECKOUT / ".tools").resolve())
    # Today's recorder, on the release's own pages and test helpers.
    shutil.copytree(RECORDS, source / "tests/compatibility", dirs_exist_ok=True)

    def inside(*argv: str | Path) -> None:
        view = ["--dev-bind", "/", "/", "--tmpfs", "/srv", "--bind", str(top), TOP]
        start = ["--chdir", f"{TOP}/source/tests"]
        subprocess.run(["bwrap", *view, *start, *argv], check=True)

    uv, python = Path(sys.executable).with_name("uv"), f"{TOP}/venv/bin/python"
    inside(uv, "venv", "--quiet", "--python", sys.executable, f"{TOP}/venv")
    inside(uv, "pip", "install", "--quiet", "--link-mode=copy", "--python", python, f"{TOP}/source")
    inside(python, "-m", "compatibility.recording", f"{TOP}/records")
    return output


def refuse_traces(output: Path) -> None:
    """No record may tell of this machine."""
    folders = (CHECKOUT, (CHECKOUT / ".tools").resolve(), Path.home(), tempfile.gettempdir())
    traces = [*(f"{folder}/" for folder in folders), f"{getpass.getuser()}@", socket.gethostname()]
    for file in output.iterdir():
        for trace in traces:
            if re.search(rf"(?<!\w){re.escape(trace)}", file.read_text()):
                sys.exit(f"{file.name} would hold `{trace}`, so nothing was recorded.")


def main() -> None:
    parser = argparse.ArgumentParser(description="Record a release for tests/compatibility.")
    parser.add_argument("commit", help="the release's commit or tag")
    commit = (
        git("rev-parse", "--short=7", f"{parser.parse_args().commit}^{{commit}}").decode().strip()
    )
    with tempfile.TemporaryDirectory() as top:
        output = record(commit, Path(top))
        refuse_traces(output)
        shutil.copytree(output, RECORDS / commit, dirs_exist_ok=True)
    print(f"Recorded {(RECORDS / commit).relative_to(CHECKOUT)}.")


if __name__ == "__main__":
    main()
