"""Opening a local page in headless Chromium, which can look up no host."""

import os
import subprocess
import tempfile
from html.parser import HTMLParser

from support.project import PATIENCE
from support.toolchain import program

_QUIET = (
    *("--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync"),
    *("--disable-background-networking", "--disable-component-update"),
    "--host-resolver-rules=MAP * ~NOTFOUND",
    *(["--no-sandbox"] if os.geteuid() == 0 else []),
)


class Page(HTMLParser):
    """The document as the browser built it, and what it wrote to its console."""

    def __init__(self, dom, console):
        super().__init__()
        self.console, self.tags, self.texts = console, set(), []
        self._inside, self._open = [], []
        self.feed(dom)

    def handle_starttag(self, tag, attrs):
        self.tags.add(tag)
        if tag not in ("meta", "link", "img", "br"):
            self._open.append(({"tag": tag, **dict(attrs)}, []))
            self._inside.append(self._open[-1])

    def handle_endtag(self, tag):
        self._open.pop()

    def handle_data(self, data):
        self.texts.append(data)
        for _, texts in self._open:
            texts.append(data.strip())

    def find(self, **wanted):
        """The text of each element with these attributes."""
        wanted = {key.replace("_", "-"): value for key, value in wanted.items()}
        return [" ".join(texts) for has, texts in self._inside if wanted.items() <= has.items()]


def chromium(path, *flags):
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as profile:
        argv = [program("chromium"), *_QUIET, f"--user-data-dir={profile}", *flags, path.as_uri()]
        done = subprocess.run(argv, capture_output=True, text=True, timeout=PATIENCE)
    assert done.returncode == 0, done.stderr
    return done


def open_page(path, *flags):
    done = chromium(path, "--dump-dom", "--enable-logging=stderr", *flags)
    return Page(done.stdout, [line for line in done.stderr.splitlines() if ":CONSOLE" in line])
