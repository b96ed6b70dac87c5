"""What the exports take from other actions and plugins."""

from typing import Any

from lspgate.api import Call, Failure, LanguageServers, Result


async def conformance(call: Call) -> dict[str, Any]:
    """The workspace's vector for the files as they are now."""
    result = await call.invoke("conformance.vector")
    if "admitted" not in result.data:
        raise failure_of(result)
    return result.data


def failure_of(result: Result) -> Failure:
    told = result.text.removeprefix(f"{result.status} ({result.reason}): ")
    return Failure(result.reason or "bad-state", told)


def language_servers(call: Call) -> LanguageServers:
    servers: list[LanguageServers] = call.host.collect("lspgate_language_servers")
    if not servers:
        raise Failure("no-server-installed", "No plugin lends language servers. Reinstall lspgate.")
    return servers[0]
