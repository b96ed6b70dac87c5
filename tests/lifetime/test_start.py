"""A daemon's first answer loads none of the libraries that are slow to import."""

import re

from lsprotocol import types

from lspgate.api.rpc import ErrorCodes
from lspgate_lsp.tools.outline import kind_name
from support.languages import TY


def test_the_first_answers_need_no_slow_library(project):
    project.env["PYTHONPROFILEIMPORTTIME"] = "1"
    project.write({"a.py": TY.bad})
    assert project.cli("check", "a.py").returncode == 1
    assert project.json("outline", "a.py")["symbols"]
    with open(project.json("daemon", "status")["log"]) as log:
        loaded = set(re.findall(r"\| +(\w+)", log.read()))
    assert "pydantic" in loaded
    assert not loaded & {"asyncssh", "lsprotocol", "mcp", "pygls", "starlette", "uvicorn"}


def test_the_numbers_that_spare_lsprotocol_are_its_own():
    theirs = {code.name: code.value for code in (*types.ErrorCodes, *types.LSPErrorCodes)}
    assert all(code == theirs[code.name] for code in ErrorCodes)
    assert all(kind_name(kind.value) == kind.name.lower() for kind in types.SymbolKind)
    assert kind_name(0) == kind_name(27) == kind_name(None) == "symbol"
