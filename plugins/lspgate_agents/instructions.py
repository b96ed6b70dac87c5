"""What a model is told of lspgate. It reads this in every conversation, so each word must pay."""

AT_START = (
    "lspgate checks each of your edits, and tells you of the new errors, in other files too. "
    "For a function, class or variable its Lsp tools beat grep: `symbol` alone gives the "
    "definition (`body` for its code), the uses, or the callers (`depth` for a tree). "
    "Use grep for strings, comments and settings."
)
_OF_TOOLS = (
    "For a named symbol, use these tools before grep or reading whole files: they follow imports, "
    "aliases and types. `symbol` needs no file, as in `Cart.total`. LspGoToDefinition with `body` "
    "shows its code, also in a library. LspFindReferences lists its uses, or its callers to a "
    "`depth`. LspDocumentSymbol maps a file or folder. LspDiagnostics checks your changes, or with "
    "`content` a text before you write it. `unknown` means not checked, never clean."
)
_OF_EDITING = " LspEdit renames, moves, replaces and deletes by name, in all files or none."


def of_tools(may_edit: bool) -> str:
    return _OF_TOOLS + _OF_EDITING * may_edit
