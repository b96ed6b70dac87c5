"""Run with lspgate's cache folder, and then the command line of jdtls."""

import importlib
import os
import sys

if __name__ == "__main__":
    home, package = os.path.split(os.path.dirname(os.path.abspath(__file__)))
    sys.path.append(home)
    importlib.import_module(f"{package}.server").serve(sys.argv[1], sys.argv[2:])
