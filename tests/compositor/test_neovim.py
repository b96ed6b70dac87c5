"""Real Neovim, configured by the lines of the manual and attached to `lspgate lsp` alone."""

import json
import os
import re
import subprocess
from pathlib import Path

from support.languages import TY
from support.project import PATIENCE
from support.repairs import HOUSE
from support.toolchain import CHECKOUT, LSPGATE, program


def test_neovim_shows_three_sources_completes_jumps_and_reads_the_gate(project):
    project.use("base")
    project.write(
        {"pyproject.toml": "[tool.pyright]\n[tool.ruff]\n", "lib.py": TY.library, **HOUSE}
    )
    project.commit()
    project.write({"use.py": 'import os\n\nimport lib\n\nprint(lib.total("one"))\n'})
    manual = (CHECKOUT / "docs/guides/editors.md").read_text()
    init = project.home / "init.lua"
    init.write_text(re.search(r"```lua\n(.*?)```", manual, re.DOTALL)[1])
    env = project.daemon_env()
    env["PATH"] += os.pathsep + str(Path(LSPGATE).parent)

    script = Path(__file__).with_name("drive.lua")
    done = subprocess.run(
        [program("nvim", "neovim"), "--headless", "-n", "-i", "NONE", "-u", init, "-S", script],
        cwd=project.root,
        env=env,
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
        timeout=PATIENCE,
    )

    assert done.returncode == 0, done.stdout + done.stderr
    saw = json.loads(done.stdout)
    assert saw["clients"] == ["lspgate"]
    assert saw["findings"] == {
        "pyright": "reportArgumentType",
        "ruff": "F401",
        "house": "HOUSE-001",
    }
    assert "total" in saw["completions"]
    assert saw["jumped"] == ["lib.py", "def total(a: int) -> int:"]
    assert "BLOCKED" in saw["gate"] and "HOUSE-001" in saw["gate"]
