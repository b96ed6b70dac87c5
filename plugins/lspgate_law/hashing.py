"""The hash and the JSON that receipts are made of."""

import json
from typing import Any

from blake3 import blake3


def digest(data: bytes) -> bytes:
    return blake3(data).digest()


def compact(value: Any) -> str:
    return json.dumps(value, separators=(",", ":"))


def fingerprint(value: Any) -> str:
    """The hash of a JSON value, in hex."""
    return digest(compact(value).encode()).hex()
