"""Speed, memory and accuracy, each against a baseline measured in the same run."""

import sys
from pathlib import Path

# The benchmarks set up their workspaces and servers as the tests do.
sys.path.append(str(Path(__file__).resolve().parents[1] / "tests"))
