"""Draws the report's pictures for the docs: `PYTHONPATH=tests python -m exports.screenshot`."""

import asyncio
import tempfile
from pathlib import Path

from exports.browser import chromium
from exports.scenes import CHECKOUT, play
from support.agents import Player
from support.project import Project
from support.toolchain import CHECKOUT as REPOSITORY

SCHEMES = {"report.png": 1, "report-dark.png": 0}
SIZE = "1040,2460"


async def main(top):
    project = Project(top)
    project.root = project.root.rename(top / "shop")
    try:
        first = await play(project)
        await first.write({"checkout.py": CHECKOUT.replace("total(prices)", "total(prices, 0)")})
        await first.stop(loops=1)
        second = Player(project, "codex", "tax-rates")
        tax = 'RATE: float = "0.2"\n\n\ndef tax(net: int) -> float:\n    return net * rate\n'
        await second.write({"tax.py": tax})
        await second.stop()
        await project.call("report", output=str(top / "report.html"))
    finally:
        await project.close()
    for name, scheme in SCHEMES.items():
        flags = [f"--window-size={SIZE}", f"--blink-settings=preferredColorScheme={scheme}"]
        picture = REPOSITORY / "docs/images" / name
        chromium(top / "report.html", "--hide-scrollbars", f"--screenshot={picture}", *flags)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        asyncio.run(main(Path(folder).resolve()))
