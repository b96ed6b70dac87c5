"""What activating a prefix does to the environment, found once so that no launch needs a shell."""

from __future__ import annotations

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path
from typing import Any

from rattler.shell import ActivationVariables, Shell, activate

_DUMP = '-I -S -c "import json, os; print(); print(json.dumps(dict(os.environ)))"'


def of(prefix: Path) -> dict[str, Any]:
    """The folders that it puts on PATH, and the variables that it sets."""
    # With nothing of the caller's, no script can copy a secret into what is stored.
    env = {name: os.environ[name] for name in ("SYSTEMROOT", "COMSPEC") if name in os.environ}
    env |= {"PATH": os.pathsep.join([os.environ.get("PATH", ""), os.defpath]), "LC_ALL": "C.UTF-8"}
    env |= {"LSPGATE_PYTHON": sys.executable, "LSPGATE_PREFIX": str(prefix)}
    variables = ActivationVariables(current_path=env["PATH"].split(os.pathsep))
    if os.name == "nt":
        script, shell = prefix / "activate.bat", [env.get("COMSPEC", "cmd"), "/d", "/c"]
        dump, text = (
            f'@"%LSPGATE_PYTHON%" {_DUMP}',
            activate(prefix, variables, Shell.cmd_exe).script,
        )
        # cmd reads a file in the console's code page, which may not hold the path.
        text = text.replace(str(prefix), "%LSPGATE_PREFIX%")
    else:
        script, shell = prefix / "activate.sh", [shutil.which("bash", path=env["PATH"]) or "sh"]
        dump, text = f'"$LSPGATE_PYTHON" {_DUMP}', activate(prefix, variables, Shell.bash).script
    script.write_text("\n".join([dump, *text.splitlines(), dump, ""]), "utf-8")
    said = subprocess.check_output([*shell, os.path.join(".", script.name)], cwd=prefix, env=env)
    script.unlink()
    lines = said.strip().splitlines()
    before, after = json.loads(lines[0]), json.loads(lines[-1])
    folders = map(Path, after.pop("PATH").split(os.pathsep))
    return {
        "path": [f.relative_to(prefix).as_posix() for f in folders if f.is_relative_to(prefix)],
        "env": {
            name: value for name, value in after.items() if value and value != before.get(name)
        },
    }
