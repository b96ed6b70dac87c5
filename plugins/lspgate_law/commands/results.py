"""The answer of a command that wrote a receipt."""

from collections.abc import Mapping
from typing import Any

from lspgate.api import Result
from lspgate.api.law import Entry


def with_receipt(entry: Entry, text: str, data: Mapping[str, Any]) -> Result:
    text = f"{text}\nReceipt: {entry.receipt_id}".lstrip("\n")
    return Result(text=text, data={**data, "receipt_id": entry.receipt_id})
