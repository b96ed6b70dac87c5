"""The vertices and edges that put the law's verdict into a dump. They are no part of LSIF."""

from datetime import UTC, datetime

from lspgate.api import Call
from lspgate_exports.conformance import conformance
from lspgate_exports.lsif.index import Document, Index
from lspgate_exports.mining.ocel import stamp

_PREFIX = "$lsp-max/"
_OF_THE_VECTOR = ("admitted", "refused", "unknown", "score", "strict_mode", "receipt_id")


async def add_conformance(call: Call, index: Index) -> None:
    elements = index.elements

    def attach(node: int, documents: list[Document]) -> None:
        ids, uris = [each.id for each in documents], [each.uri for each in documents]
        elements.edge(f"{_PREFIX}conformanceEdge", node, ids, document_uris=uris)

    vector = await conformance(call)
    fields = {key: vector[key] for key in _OF_THE_VECTOR}
    node = elements.vertex(
        f"{_PREFIX}conformanceNode", **fields, timestamp=stamp(datetime.now(UTC))
    )
    attach(node, list(index.documents.values()))
    receipt = await call.invoke("receipt.show", receipt_id=vector["receipt_id"])
    if not receipt.failed:
        proof = {key: value for key, value in receipt.data.items() if key != "public_key"}
        elements.edge(f"{_PREFIX}receiptEdge", node, elements.vertex(f"{_PREFIX}receipt", **proof))
    for finding in (await call.invoke("diagnostics.list")).diagnostics:
        path = call.locate(finding.file)
        uri = call.place.rules.to_uri(path)
        node = elements.vertex(f"{_PREFIX}diagnosticNode", uri=uri, **vars(finding))
        if path in index.documents:
            attach(node, [index.documents[path]])
