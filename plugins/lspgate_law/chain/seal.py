"""The signature that ties a bundle's analysis to its chain of receipts."""

import json
from collections.abc import Mapping
from typing import Any

from blake3 import blake3

FORMAT_VERSION = 1


def seal_message(bundle: Mapping[str, Any]) -> bytes:
    """Covers every key but the seal, and the receipts, for which the head already stands."""
    covered = {key: value for key, value in bundle.items() if key not in ("seal", "receipts")}
    text = json.dumps(_plain(covered), sort_keys=True, separators=(",", ":"))
    return b"bundle" + blake3(text.encode()).digest()


def seal_error(bundle: Mapping[str, Any]) -> str | None:
    """Why a bundle is not as it was exported, if it is not. Its chain has been checked."""
    from nacl.exceptions import CryptoError
    from nacl.signing import VerifyKey

    if bundle.get("bundle", FORMAT_VERSION) != FORMAT_VERSION:
        return f"it is a bundle of a format other than {FORMAT_VERSION}; upgrade lspgate"
    try:
        key = VerifyKey(bytes.fromhex(bundle["public_key"]))
        key.verify(seal_message(bundle), bytes.fromhex(bundle["seal"]))
    except (CryptoError, KeyError, RecursionError, TypeError, ValueError):
        return "the bundle's seal does not hold: its vector, graph or another part was changed"
    return None


def _plain(value: Any) -> Any:
    """Tools such as jq write 1.0 as 1, which changes no meaning."""
    if isinstance(value, dict):
        return {key: _plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(item) for item in value]
    return int(value) if isinstance(value, float) and value.is_integer() else value
