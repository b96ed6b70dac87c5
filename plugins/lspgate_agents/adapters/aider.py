"""Aider has no hooks and no MCP, but shows its model a linter that fails after an edit."""

import json
from collections.abc import Mapping
from pathlib import Path

from lspgate_agents.adapters.base import Adapter
from lspgate_agents.adapters.layout import MARK


class Aider(Adapter):
    name = "aider"
    title = "Aider"
    events = {}

    programs, signs = ["aider"], [".aider*"]
    in_project = ".aider.conf.yml", None
    hook_arguments = ("gate", "check")
    # It commits before it lints, so the base is the last commit that is not its own.
    # The `:` takes the file name that it appends.
    hook_wrapper = (
        "{} $(git log -1 --no-show-signature --invert-grep --grep='^Co-authored-by: aider' "
        "--format=--base=%H 2>/dev/null); :"
    )
    windows_wrapper = None
    next_step = "Start Aider anew, and leave `attribute-co-authored-by` on."

    def scripts(self, path: Path, command: str) -> Mapping[Path, str]:
        return {path: f"lint-cmd: {json.dumps(command, ensure_ascii=False)}  # {MARK}\n"}
