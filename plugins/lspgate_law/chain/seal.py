"""The signature that ties a bundle's analysis to its chain of receipts."""

import json
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from lspgate_law.chain.verify import is_signed
from lspgate_law.hashing import digest

FORMAT_VERSION = 1


def seal_message(bundle: Mapping[str, Any]) -> bytes:
    """Covers every key but the seal, and the receipts, for which the head already stands."""
    covered = {key: value for key, value in bundle.items() if key not in ("seal", "receipts")}
    text = json.dumps(_plain(covered), sort_keys=True, separators=(",", ":"))
    return b"bundle" + digest(text.encode())


def seal_error(bundle: Mapping[str, Any]) -> str | None:
    """Why a bundle is not as it was exported, if it is not. Its chain has been checked."""
    if bundle.get("bundle", FORMAT_VERSION) != FORMAT_VERSION:
        return f"it is a bundle of a format other than {FORMAT_VERSION}; upgrade lspgate"
    with suppress(KeyError, RecursionError, TypeError, ValueError):
        key, seal = bytes.fromhex(bundle["public_key"]), bytes.fromhex(bundle["seal"])
        if is_signed(key, seal_message(bundle), seal):
            return None
    return "the bundle's seal does not hold: its vector, graph or another part was changed"


def _plain(value: Any) -> Any:
    """Tools such as jq write 1.0 as 1, which changes no meaning."""
    if isinstance(value, dict):
        return {key: _plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(item) for item in value]
    return int(value) if isinstance(value, float) and value.is_integer() else value
