"""Finding the first bad link, in the ledger or in a file that someone hands over."""

import json
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, fields
from typing import Any

from nacl.exceptions import CryptoError
from nacl.signing import VerifyKey

from lspgate_law.chain.receipts import BEGIN, END, PREFIX, Head, Receipt, head_message
from lspgate_law.hashing import digest

_RECEIPT_KEYS = {field.name for field in fields(Receipt)} - {"hash"} | {"receipt_id"}


class BadLink(Exception):
    """`sequence` is the first position that does not hold, where the fault has one."""

    def __init__(self, cause: str, sequence: int | None = None) -> None:
        super().__init__(cause if sequence is None else f"receipt {sequence}: {cause}")
        self.sequence = sequence


@dataclass(frozen=True)
class Verifier:
    public_key: bytes
    discipline: bytes

    def chain(
        self,
        receipts: Iterable[Receipt],
        head: Head,
        after: Head | None = None,
        each_signature: bool = True,
    ) -> None:
        """Check the links from `after`, or from the start, up to the head.

        The signed head covers every byte before it, so `each_signature` can be left out for
        speed. A rewritten stretch is then still caught, but only at the head.
        """
        sequence, hash = (after.sequence, after.hash) if after else (-1, digest(self.discipline))
        for receipt in receipts:
            sequence += 1
            if receipt.sequence != sequence:
                cause = f"it is missing or out of order; receipt {receipt.sequence} is in its place"
                raise BadLink(cause, sequence)
            if receipt.prev_hash != hash:
                raise BadLink("its prev_hash does not name what comes before it", sequence)
            self.receipt(receipt, each_signature)
            hash = receipt.hash
        if not is_signed(
            self.public_key, head_message(self.discipline, head.hash, head.sequence), head.signature
        ):
            raise BadLink("the head's signature is wrong")
        if head.sequence > sequence:
            raise BadLink(f"it is cut off; the head names receipt {head.sequence}", sequence + 1)
        if (head.sequence, head.hash) != (sequence, hash):
            raise BadLink("the head does not name the last receipt", sequence)

    def receipt(self, receipt: Receipt, signature: bool = True) -> None:
        if digest(receipt.evidence.encode(errors="surrogatepass")) != receipt.consequence_hash:
            raise BadLink("its evidence does not match its consequence_hash", receipt.sequence)
        if signature and not is_signed(self.public_key, receipt.signed, receipt.signature):
            raise BadLink("its signature is wrong", receipt.sequence)
        if receipt.expected_hash(self.discipline) != receipt.hash:
            raise BadLink("its id is not the hash of its fields", receipt.sequence)


def is_signed(public_key: bytes, message: bytes, signature: bytes) -> bool:
    try:
        VerifyKey(public_key).verify(message, signature)
    except CryptoError:
        return False
    return True


def check_document(document: Any, public_key: str | None = None) -> list[Receipt]:
    """The receipts of an exported chain, or of one shown receipt. Raises `BadLink`."""
    if not isinstance(document, dict):
        raise BadLink("it is not a JSON object")
    verifier = Verifier(_bytes(document, "public_key", 32), _bytes(document, "discipline_id", 16))
    if public_key is not None and public_key.lower() != verifier.public_key.hex():
        raise BadLink(f"it is signed by another key, {verifier.public_key.hex()}")
    if "receipt_id" in document and not document.keys() & {"receipts", "head"}:
        receipt = _receipt({key: document.get(key) for key in _RECEIPT_KEYS}, None)
        verifier.receipt(receipt)
        return [receipt]
    listed, head = document.get("receipts"), document.get("head")
    if not isinstance(listed, list):
        raise BadLink("it has no list `receipts`")
    if not isinstance(head, dict) or head.keys() != {"sequence", "hash", "signature"}:
        raise BadLink("it has no `head` of sequence, hash and signature")
    receipts = [_receipt(item, position) for position, item in enumerate(listed)]
    signed = Head(_number(head), _bytes(head, "hash", 32), _bytes(head, "signature", 64))
    verifier.chain(receipts, signed)
    return receipts


def read_documents(text: str) -> list[Any]:
    """A JSON file's value, or that of each receipt block in a text. Raises `BadLink`."""
    blocks = [] if text.lstrip().startswith("{") else text.split(BEGIN)[1:]
    if any(END not in block for block in blocks):
        raise BadLink(f"a receipt is cut off before {END}")
    try:
        bodies = [block.partition(END)[0] for block in blocks] or [text]
        return [json.loads(body, object_pairs_hook=_unique) for body in bodies]
    except (ValueError, RecursionError) as error:
        raise BadLink(f"it is not the JSON of a chain or a receipt ({error})") from error


def check_receipt(text: str) -> str | None:
    """Why a block that `receipt show` is said to have printed is forged, or None if it is not."""
    try:
        for document in read_documents(text):
            check_document(document)
    except BadLink as bad:
        return str(bad)
    return None


def _unique(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    # With a key given twice, a reader could see one value and the verifier the other.
    found = dict(pairs)
    if len(found) != len(pairs):
        raise ValueError("a key is given twice")
    return found


def _receipt(item: Any, position: int | None) -> Receipt:
    try:
        if not isinstance(item, dict) or item.keys() != _RECEIPT_KEYS:
            raise BadLink(f"its keys are not {', '.join(sorted(_RECEIPT_KEYS))}")
        if not isinstance(item["evidence"], str):
            raise BadLink("its evidence is not text")
        return Receipt(
            _number(item),
            _bytes(item, "receipt_id", 32, PREFIX),
            _bytes(item, "prev_hash", 32),
            _bytes(item, "law_id", 16),
            _bytes(item, "consequence_hash", 32),
            _bytes(item, "signature", 64),
            item["evidence"],
        )
    except BadLink as bad:
        raise BadLink(str(bad), position) from None


def _bytes(item: Mapping[str, Any], key: str, size: int, prefix: str = "") -> bytes:
    value = item.get(key)
    if not isinstance(value, str) or not re.fullmatch(f"{prefix}[0-9a-f]{{{2 * size}}}", value):
        raise BadLink(f"`{key}` is not {size} bytes in lower-case hex")
    return bytes.fromhex(value.removeprefix(prefix))


def _number(item: Mapping[str, Any]) -> int:
    value = item["sequence"]
    if type(value) is not int or not 0 <= value < 2**63:
        raise BadLink("`sequence` is not a whole number from 0")
    return value
