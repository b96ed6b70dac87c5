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

_DUMP = "import json, os; print(); print(json.dumps(dict(os.environ)))"
_OF_THE_SHELL = ("PATH", "PWD", "OLDPWD", "SHLVL", "_", "PROMPT")


def of(prefix: Path) -> dict[str, Any]:
    """The folders that it puts on PATH, and the variables that it sets."""
    # With nothing of the caller's, no script can copy a secret into what is stored.
    env = {name: os.environ[name] for name in ("SYSTEMROOT", "COMSPEC") if name in os.environ}
    env |= {"PATH": os.pathsep.join([os.defpath, os.environ.get("PATH", "")])}
    variables = ActivationVariables(current_path=env["PATH"].split(os.pathsep))
    if os.name == "nt":
        script, shell = prefix / "activate.bat", [env.get("COMSPEC", "cmd"), "/d", "/c"]
        text = f'{activate(prefix, variables, Shell.cmd_exe).script}\n@"%PYTHON%" -c "{_DUMP}"\n'
    else:
        script, shell = prefix / "activate.sh", [shutil.which("bash", path=env["PATH"]) or "sh"]
        text = f'{activate(prefix, variables, Shell.bash).script}\n"$PYTHON" -I -c "{_DUMP}"\n'
    script.write_text(text, "utf-8")
    env |= {"PYTHON": sys.executable, "PYTHONCOERCECLOCALE": "0", "LC_ALL": "C.UTF-8"}
    said = subprocess.check_output([*shell, os.path.join(".", script.name)], cwd=prefix, env=env)
    script.unlink()
    after = json.loads(said.splitlines()[-1])
    inside = [Path(each) for each in after["PATH"].split(os.pathsep)]
    return {
        "path": [each.relative_to(prefix).as_posix() for each in inside if _within(each, prefix)],
        "env": {
            name: value
            for name, value in after.items()
            if value and name not in (*env, *_OF_THE_SHELL)
        },
    }


def _within(path: Path, prefix: Path) -> bool:
    return prefix in (path, *path.parents)
