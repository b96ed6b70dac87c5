"""The language features that pass through, and how each is routed."""

from dataclasses import dataclass
from typing import Literal

from lspgate.api.editors import Raw
from lspgate_compositor.shapes import (
    AboutItem,
    AtPosition,
    CodeActions,
    InDocument,
    InRange,
    Item,
    Query,
    Rename,
    Shape,
)

Route = Literal["first", "soonest", "all", "origin", "projects"]
"""
first     The primary; if it fails or has nothing, the next server.
soonest   The same, but a primary that is slow does not keep the next one waiting.
all       Every server's list, joined.
origin    The server that made the item which the request is about.
projects  The joined lists of each project's primary.
"""

_DEFINITION, _REFERENCES = "LspGoToDefinition", "LspFindReferences"


@dataclass(frozen=True)
class Feature:
    method: str
    provider: str
    """The key of `ServerCapabilities` that offers it, without `Provider`."""
    shape: type[Shape]
    route: Route = "first"
    option: str | None = None
    """The option of that capability which must also be set."""
    tool: str = "LspHover"
    """The tool as which the gate judges it."""
    tickets: bool = False
    """The client may send the reply's items back."""
    uris: bool = True
    """False where a reply holds none, which spares a copy."""
    while_typing: bool = False
    """The reply is of use even if the document changed in the meantime."""

    @property
    def section(self) -> str:
        """Its key in a client's `textDocument` capabilities."""
        irregular = {"color": "colorProvider", "documentFormatting": "formatting"}
        irregular |= {"documentRangeFormatting": "rangeFormatting"}
        irregular |= {"documentOnTypeFormatting": "onTypeFormatting"}
        return irregular.get(self.provider, self.provider)

    def offer(self, capabilities: Raw) -> Raw | None:
        """A server's options for it, or None when that server does not offer it."""
        offer = capabilities.get(f"{self.provider}Provider")
        options = offer if isinstance(offer, dict) else {} if offer else None
        if options is None or (self.option and options.get(self.option) in (None, False)):
            return None
        return options


def _resolve(kind: str, provider: str | None = None) -> Feature:
    method = f"{kind}/resolve"
    return Feature(method, provider or kind, Item, "origin", "resolveProvider", tickets=True)


def _hierarchy(kind: str, *steps: str) -> list[Feature]:
    prepare = f"textDocument/prepare{kind[0].upper()}{kind[1:]}"
    return [
        Feature(prepare, kind, AtPosition, tool=_REFERENCES, tickets=True),
        *(
            Feature(f"{kind}/{step}", kind, AboutItem, "origin", tool=_REFERENCES, tickets=True)
            for step in steps
        ),
    ]


_ALL = [
    Feature(
        "textDocument/completion",
        "completion",
        AtPosition,
        "soonest",
        tickets=True,
        uris=False,
        while_typing=True,
    ),
    _resolve("completionItem", "completion"),
    Feature(
        "textDocument/signatureHelp", "signatureHelp", AtPosition, "soonest", while_typing=True
    ),
    Feature("textDocument/hover", "hover", AtPosition, "soonest", uris=False),
    *(
        Feature(f"textDocument/{kind}", kind, AtPosition, "soonest", tool=_DEFINITION)
        for kind in ("definition", "declaration", "typeDefinition")
    ),
    Feature("textDocument/implementation", "implementation", AtPosition, tool=_DEFINITION),
    Feature("textDocument/references", "references", AtPosition, tool=_REFERENCES),
    Feature("textDocument/documentHighlight", "documentHighlight", AtPosition, "soonest"),
    Feature("textDocument/documentSymbol", "documentSymbol", InDocument, tool="LspDocumentSymbol"),
    Feature("workspace/symbol", "workspaceSymbol", Query, "projects", tool="LspWorkspaceSymbol"),
    *_hierarchy("callHierarchy", "incomingCalls", "outgoingCalls"),
    *_hierarchy("typeHierarchy", "supertypes", "subtypes"),
    Feature("textDocument/codeAction", "codeAction", CodeActions, "all", tickets=True),
    _resolve("codeAction"),
    Feature("textDocument/codeLens", "codeLens", InDocument, "all", tickets=True),
    _resolve("codeLens"),
    Feature("textDocument/documentLink", "documentLink", InDocument, tickets=True),
    _resolve("documentLink"),
    Feature("textDocument/inlayHint", "inlayHint", InRange, tickets=True),
    _resolve("inlayHint"),
    Feature("textDocument/rename", "rename", Rename, tool=_REFERENCES),
    Feature("textDocument/prepareRename", "rename", AtPosition, option="prepareProvider"),
    Feature("textDocument/formatting", "documentFormatting", InDocument),
    Feature("textDocument/rangeFormatting", "documentRangeFormatting", InRange),
    Feature("textDocument/onTypeFormatting", "documentOnTypeFormatting", AtPosition),
    Feature("textDocument/foldingRange", "foldingRange", InDocument, uris=False),
    Feature("textDocument/selectionRange", "selectionRange", InDocument, uris=False),
    Feature("textDocument/linkedEditingRange", "linkedEditingRange", AtPosition),
    Feature("textDocument/documentColor", "color", InDocument),
    Feature("textDocument/colorPresentation", "color", InRange),
    *(
        Feature(
            f"textDocument/semanticTokens/{part}", "semanticTokens", shape, option=part, uris=False
        )
        for part, shape in (("full", InDocument), ("range", InRange))
    ),
]
FEATURES = {feature.method: feature for feature in _ALL}
