"""The `metamodel` commands."""

from typing import Any

from lspgate.api import Action, Command, Params, hookimpl
from lspgate.api.lazy import lazy


@hookimpl
def lspgate_actions() -> list[Action[Any]]:
    return [
        Action(
            "metamodel.list",
            "Say what `lspgate lsp` does with each method of LSP 3.18.",
            Params,
            lazy("lspgate_compositor.metamodel:listing"),
            command=Command("metamodel list"),
            scoped=False,
        ),
        Action(
            "metamodel.reference",
            "Print the reference page of the `max/*` methods, with their schemas under --json.",
            Params,
            lazy("lspgate_compositor.reference:show"),
            command=Command("metamodel reference"),
            scoped=False,
        ),
    ]
