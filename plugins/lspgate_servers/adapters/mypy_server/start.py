"""Loaded as a plugin, it takes over the `mypy` command, whatever wrapper or Python that has."""

import importlib
import os
import sys


def plugin(version: str) -> None:
    sys.dont_write_bytecode = True  # The project's own plugins are loaded from its folders.
    home, package = os.path.split(os.path.dirname(os.path.abspath(__file__)))
    sys.path.append(home)
    importlib.import_module(f"{package}.server").serve()
