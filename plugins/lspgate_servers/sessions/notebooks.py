"""A notebook's findings, at their places in its file."""

import itertools

from lspgate.api import SourceFile
from lspgate.api.notebooks import cells_of
from lspgate_servers.sessions.notifications import Raw
from lspgate_servers.sessions.server import Server
from lspgate_servers.sessions.sync import DocumentSync

_CODE = 2
_VERSIONS = itertools.count(1)


async def notebook(server: Server, sync: DocumentSync, file: SourceFile) -> list[Raw]:
    """It is open only meanwhile. Nothing imports it, and no other answer may name its cells."""
    uri, version = server.rules.to_uri(file.path), next(_VERSIONS)
    own = f"vscode-notebook-cell:{uri.removeprefix('file://')}"
    cells = {f"{own}#{version}-{number}": cell for number, cell in enumerate(cells_of(file))}
    if not cells:
        return []
    document = {"uri": uri, "notebookType": "jupyter-notebook", "version": version}
    document["cells"] = [{"kind": _CODE, "document": each} for each in cells]
    texts = [
        {"uri": each, "languageId": "python", "version": version, "text": cell.text}
        for each, cell in cells.items()
    ]
    server.notify(
        "notebookDocument/didOpen", {"notebookDocument": document, "cellTextDocuments": texts}
    )
    found = []
    try:
        for each, cell in cells.items():
            report = await server.ask("textDocument/diagnostic", {"textDocument": {"uri": each}})
            for raw in report["items"]:
                ends = {end: cell.in_file(at) for end, at in raw["range"].items()}
                found.append({**raw, "range": ends, "data": None})
    except (AttributeError, KeyError, TypeError) as error:
        raise server.fault("gave a malformed report on a notebook") from error
    finally:
        closed = {
            "notebookDocument": {"uri": uri},
            "cellTextDocuments": [{"uri": u} for u in cells],
        }
        if not server.failure:
            server.notify("notebookDocument/didClose", closed)
    return found
