"""The manual's pages: their links, their generated parts, and the commands that they name."""

import re
import runpy
import shlex

from lspgate.core.commands import Usage
from support.toolchain import CHECKOUT

MANUAL = sorted((CHECKOUT / "docs").rglob("*.md"))
PAGES = [CHECKOUT / "README.md", CHECKOUT / "CONTRIBUTING.md", *MANUAL]


def prose(page):
    return re.sub(r"(?ms)^```.*?^```", "", page.read_text())


def anchors(page):
    """As GitHub derives them from headings."""
    headings = re.findall(r"(?m)^#+ (.*)", prose(page))
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def links(page):
    """Each relative link, as a file and an anchor."""
    for target in re.findall(r'(?:\]\(|src="|srcset=")([^)"\s]+)', prose(page)):
        if "://" not in target:
            path, _, anchor = target.partition("#")
            yield (page.parent / path).resolve() if path else page, anchor


def test_every_link_and_anchor_resolves():
    broken = [
        f"{page.relative_to(CHECKOUT)}: {target}#{anchor}"
        for page in PAGES
        for target, anchor in links(page)
        if not target.exists() or (anchor and anchor not in anchors(target))
    ]
    assert broken == []


def test_the_readme_leads_to_every_page():
    assert set(MANUAL) - {target for target, _ in links(CHECKOUT / "README.md")} == set()


def test_the_generated_parts_are_current():
    fresh = runpy.run_path(str(CHECKOUT / "scripts/generate_docs.py"))["pages"]()
    stale = [page.name for page, text in fresh.items() if page.read_text() != text]
    assert stale == [], "Run: make docs"


async def test_every_command_in_a_shell_block_parses(project):
    command_line, mistakes = project.kernel.command_line, []
    blocks = [
        block
        for page in PAGES
        for block in re.findall(r"(?ms)^```(?:sh|yaml)\n(.*?)^```", page.read_text())
    ]
    lines = re.findall(r"(?m)(?:^|run: )lspgate (.*)", "".join(blocks))
    for line in lines:
        try:
            flags, rest = command_line.split(shlex.split(line, comments=True))
            command_line.parse(rest, flags.help)
        except Usage as usage:
            mistakes += [f"{line}: {usage.text}"] * usage.mistake
    assert len(lines) > 20 and mistakes == []
