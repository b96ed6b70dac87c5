"""The `max/*` methods and the virtual documents. Both are the host's actions under other names."""

from typing import Any

from lspgate.api import Action, Caller, Failure, Host, Result
from lspgate.api.editors import Raw
from lspgate_compositor.access import Access
from lspgate_compositor.peer import refusal
from lspgate_compositor.uris import Uris, is_file

SCHEMES = ("max", "lsif", "anti-llm")


def methods_of(host: Host) -> dict[str, Action[Any]]:
    return {action.method: action for action in host.actions.values() if action.method}


def is_virtual(uri: object) -> bool:
    return isinstance(uri, str) and uri.partition(":")[0] in SCHEMES


def takes_uri(parameter: str) -> bool:
    return parameter in ("uri", "projectRoot", "workspace") or parameter.endswith("_uri")


class Projection:
    def __init__(self, access: Access, uris: Uris) -> None:
        self._access = access
        self._uris = uris
        self.methods = methods_of(access.host)

    async def serve(self, method: str, params: Any, caller: Caller) -> Raw:
        if not isinstance(params, dict):
            raise Failure("bad-request", f"{method} takes its parameters as an object.")
        given = {
            key: self._uris.path(value) if takes_uri(key) and is_file(value) else value
            for key, value in params.items()
        }
        return (await self._call(self.methods[method].name, given, caller)).to_json()

    async def content(self, uri: str, caller: Caller) -> str:
        return (await self._call("snapshot.show", {"uri": uri}, caller)).text

    async def _call(self, name: str, params: Raw, caller: Caller) -> Result:
        result = await self._access.host.call(caller, name, params)
        # A result with an exit code of its own is a ruling, such as a gate's "unknown".
        if result.failed and result.exit is None:
            raise refusal(result)
        return result
