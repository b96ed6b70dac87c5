"""The `metamodel` commands."""

import asyncio
from importlib import import_module
from typing import Any

from lspgate.api import Action, Call, Command, Params, Result, hookimpl


@hookimpl
def lspgate_actions() -> list[Action[Any]]:
    return [
        Action(
            "metamodel.list",
            "Say what `lspgate lsp` does with each method of LSP 3.18.",
            Params,
            _list_metamodel,
            command=Command("metamodel list"),
            scoped=False,
        ),
        Action(
            "metamodel.reference",
            "Print the reference page of the `max/*` methods, with their schemas under --json.",
            Params,
            _print_reference,
            command=Command("metamodel reference"),
            scoped=False,
        ),
    ]


async def _list_metamodel(call: Call, _: Params) -> Result:
    await asyncio.to_thread(import_module, "lspgate_compositor.metamodel")
    from lspgate_compositor.metamodel import listing

    return listing()


async def _print_reference(call: Call, _: Params) -> Result:
    await asyncio.to_thread(import_module, "lspgate_compositor.reference")
    from lspgate_compositor.reference import reference

    return reference(call.host)
