"""The six tools as rows of the action table."""

import re
from collections.abc import Awaitable, Callable
from dataclasses import replace
from functools import partial
from typing import Any

from lspgate.api import Action, Call, Command, Result
from lspgate_lsp.tools import call_tree, definitions, diagnostics, maps, navigation, symbols
from lspgate_lsp.tools.lookup import P, anchored
from lspgate_lsp.tools.paging import noted
from lspgate_lsp.tools.schemas import (
    Check,
    Definition,
    Diagnostics,
    Outline,
    Position,
    Query,
    References,
)
from lspgate_servers.services import LspServices

_PLACED = re.compile(r"(?P<file_path>.+?):(?P<line>\d+)(?::(?P<character>\d+))?:?", re.DOTALL)


def _split_position(arguments: dict[str, Any]) -> dict[str, Any]:
    """`SYMBOL`, `FILE SYMBOL`, `FILE:LINE SYMBOL` and `FILE:LINE:COL`."""
    if placed := _PLACED.fullmatch(arguments.get("file_path", "")):
        return arguments | {key: value for key, value in placed.groupdict().items() if value}
    if "file_path" in arguments and not arguments.keys() & {"symbol", "character"}:
        arguments["symbol"] = arguments.pop("file_path")
    return arguments


async def _by_name(
    services: LspServices,
    handler: Callable[[LspServices, Call, P], Awaitable[Result]],
    call: Call,
    params: P,
) -> Result:
    params, notes = await anchored(services, call, params)
    result = await handler(services, call, params)
    return replace(result, text="\n".join([result.text, *noted(notes)]))


def _at(verb: str, *more: str) -> Command:
    forms = ["Cart.total", "cart.py total", "cart.py:12 total", "cart.py:12:9", *more]
    examples = [f"{verb} {form}" for form in forms]
    return Command(
        verb, ["file_path", "symbol"], rewrite=_split_position, examples=examples, everyday=True
    )


def tool_actions(services: LspServices) -> list[Action[Any]]:
    return [
        Action(
            "LspDiagnostics",
            "Errors and warnings on disk now. With `content`: what that text would break anywhere.",
            Diagnostics,
            partial(diagnostics.diagnose, services),
            tool=True,
        ),
        Action(
            "LspGoToDefinition",
            "Where a symbol, its type or its implementations are defined.",
            Definition,
            partial(definitions.definition, services),
            command=_at("definition", "Cart.total --body", "cart.py cart --kind type"),
            tool=True,
            policy="navigation",
        ),
        Action(
            "LspFindReferences",
            "Every use of a symbol in the project, or a function's callers or callees.",
            References,
            partial(_by_name, services, call_tree.references),
            command=_at("references", "Cart.total --kind callers --depth 2"),
            tool=True,
            policy="navigation",
        ),
        Action(
            "LspHover",
            "A symbol's type, signature and documentation.",
            Position,
            partial(_by_name, services, navigation.hover),
            command=_at("hover"),
            tool=True,
            policy="navigation",
        ),
        Action(
            "LspDocumentSymbol",
            "A file's classes, functions and other names with their lines, or a folder's map.",
            Outline,
            partial(maps.outline, services),
            command=Command(
                "outline",
                ["file_path"],
                examples=["outline cart.py --depth 1", "outline src"],
                everyday=True,
            ),
            tool=True,
            policy="navigation",
        ),
        Action(
            "LspWorkspaceSymbol",
            "Find a class, function or other symbol by name anywhere in the workspace.",
            Query,
            partial(symbols.search, services),
            command=Command("symbols", ["query"], everyday=True),
            tool=True,
            policy="navigation",
        ),
        Action(
            "check",
            "Errors and warnings in files or folders. By default, in what git reports as changed.",
            Check,
            partial(diagnostics.check, services),
            command=Command(
                "check",
                ["paths"],
                flags={"content": ["--stdin"]},
                stdin=["content"],
                examples=[
                    "check",
                    "check src tests/test_cart.py",
                    "check cart.py --stdin < new.py",
                ],
                everyday=True,
            ),
        ),
    ]
