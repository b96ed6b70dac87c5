"""Gives each reader of lines very long ones, under a cap on memory and on CPU time."""

import itertools
import resource
import signal
import sys

from lspgate_agents.adapters import patch
from lspgate_law.gate import shell, windows_shells

READERS = [
    shell.lone,
    shell.writes_law_file,
    lambda line: [*shell.lspgate_calls(line)],
    windows_shells.as_sh,
    patch.patched_files,
    patch.files_patched_by,
    patch.only_patches,
]
TOKENS = [
    *" \t\n'\"`\\$(){}<>|&;#*=^%-a/.é\0",
    *("$(", "<<", "<<'E'\n", "\nE\n", "2>&1", "sh -c ", "cd a && ", "lspgate ", "lspgate.toml"),
    *("apply_patch ", "*** Begin Patch\n", "*** Add File: ", "pwsh -c ", "cmd /c ", "@'\n"),
]

if __name__ == "__main__":
    size, width = map(int, sys.argv[1:])
    resource.setrlimit(resource.RLIMIT_AS, (2**30, 2**30))
    for unit in map("".join, itertools.combinations(TOKENS, width)):
        print(repr(unit), flush=True)
        signal.setitimer(signal.ITIMER_PROF, 5)  # Its signal ends the process.
        for read in READERS:
            read(f"lspgate lspgate.toml {unit * (size // len(unit))}")
