"""pre-commit activates the hook's own environment, which has none of the project's packages."""

import os
import sys
from collections.abc import Mapping
from pathlib import Path

from lspgate.system.programs import find


def as_the_person_had_it(env: Mapping[str, str]) -> Mapping[str, str]:
    """The caller's variables, with the next Python on PATH in place of that environment."""
    if not (env.get("PRE_COMMIT") and env.get("VIRTUAL_ENV")):
        return env
    active, folders = Path(env["VIRTUAL_ENV"]), env.get("PATH", "").split(os.pathsep)
    others = [folder for folder in folders if folder and Path(folder).parent != active]
    pythons = (Path(folder).parent for folder in others if find("python", [folder]))
    earlier = next((home for home in pythons if os.path.isfile(home / "pyvenv.cfg")), None)
    # With `language: system` the active one is the person's own, and may hold lspgate too.
    if not (active.name.startswith("py_env-") or (earlier and active == Path(sys.prefix))):
        return env
    return {**env, "PATH": os.pathsep.join(others), "VIRTUAL_ENV": str(earlier or "")}
