"""The law's conformance vector, for the exports that carry it."""

from typing import Any

from lspgate.api import Call, Failure


async def conformance(call: Call) -> dict[str, Any]:
    """The workspace's vector for the files as they are now."""
    result = await call.invoke("conformance.vector")
    if "admitted" not in result.data:
        cause = result.text.removeprefix(f"{result.status} ({result.reason}): ")
        raise Failure(result.reason or "bad-state", cause)
    return result.data
