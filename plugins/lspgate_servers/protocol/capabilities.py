"""What lspgate declares at `initialize`, and which capability stands for which method."""

from typing import Any

_LINKS = {"linkSupport": True}
_MARKUP = ["markdown", "plaintext"]
_KINDS = {"symbolKind": {"valueSet": list(range(1, 27))}}

CLIENT: dict[str, Any] = {
    "general": {"positionEncodings": ["utf-16"]},
    "textDocument": {
        "synchronization": {"didSave": True},
        "diagnostic": {"dynamicRegistration": True},
        "publishDiagnostics": {"versionSupport": True, "dataSupport": True},
        "definition": _LINKS,
        "declaration": _LINKS,
        "typeDefinition": _LINKS,
        "implementation": _LINKS,
        "references": {},
        "callHierarchy": {},
        "hover": {"contentFormat": _MARKUP},
        "documentSymbol": {"hierarchicalDocumentSymbolSupport": True, **_KINDS},
        "documentHighlight": {},
        "documentLink": {},
        "foldingRange": {},
        "formatting": {},
        "rangeFormatting": {},
        "inlayHint": {},
        "rename": {"prepareSupport": True},
        "completion": {
            "contextSupport": True,
            "completionItem": {"documentationFormat": _MARKUP},
        },
        "signatureHelp": {"signatureInformation": {"documentationFormat": _MARKUP}},
        "codeAction": {
            "codeActionLiteralSupport": {
                "codeActionKind": {"valueSet": ["quickfix", "refactor", "source"]}
            },
            "isPreferredSupport": True,
            "dataSupport": True,
            "resolveSupport": {"properties": ["edit"]},
        },
    },
    "workspace": {
        "configuration": True,
        "workspaceFolders": True,
        "symbol": _KINDS,
        "diagnostics": {"refreshSupport": True},
        "didChangeWatchedFiles": {"dynamicRegistration": True, "relativePatternSupport": True},
        "workspaceEdit": {
            "documentChanges": True,
            "resourceOperations": ["create", "rename", "delete"],
        },
        # Not `fileOperations`: servers offer `willRenameFiles` without it, and with it
        # rust-analyzer leaves the text edits out of a module's rename.
    },
    "window": {"workDoneProgress": True},
    "experimental": {"serverStatusNotification": True},
}

_IRREGULAR = {
    "workspace/symbol": "workspaceSymbol",
    "textDocument/formatting": "documentFormatting",
    "textDocument/rangeFormatting": "documentRangeFormatting",
    "textDocument/onTypeFormatting": "documentOnTypeFormatting",
    "textDocument/prepareRename": "rename",
    "textDocument/prepareCallHierarchy": "callHierarchy",
    "textDocument/prepareTypeHierarchy": "typeHierarchy",
    "completionItem/resolve": "completion",
}


def is_offered(capabilities: dict[str, Any], method: str) -> bool:
    """Whether these `ServerCapabilities` offer a method."""
    if method == "workspace/willRenameFiles":
        return "willRename" in ((capabilities.get("workspace") or {}).get("fileOperations") or {})
    offer = capabilities.get(provider_key(method))
    return offer == {} or bool(offer)


def provider_key(method: str) -> str:
    """The key of `ServerCapabilities` by which a server offers a method."""
    scope, _, rest = method.partition("/")
    feature = rest.partition("/")[0] if scope in ("textDocument", "workspace") else scope
    return f"{_IRREGULAR.get(method, feature)}Provider"
