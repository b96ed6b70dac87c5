"""A receipt, byte for byte. docs/reference/receipts.md has the formulas for other verifiers."""

import uuid
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from lspgate_law.hashing import digest

if TYPE_CHECKING:
    from nacl.signing import SigningKey

BEGIN = "-----BEGIN RECEIPT-----"
END = "-----END RECEIPT-----"
PREFIX = "rcpt-"
LAW_NAMESPACE = uuid.uuid5(uuid.NAMESPACE_URL, "urn:lspgate:law")


def head_message(discipline: bytes, hash: bytes, sequence: int) -> bytes:
    return b"head" + discipline + hash + sequence.to_bytes(8, "big")


@dataclass(frozen=True)
class Receipt:
    """The fields are in the order of the ledger's columns."""

    sequence: int
    hash: bytes
    prev_hash: bytes
    law_id: bytes
    consequence_hash: bytes
    signature: bytes
    evidence: str

    @property
    def receipt_id(self) -> str:
        return PREFIX + self.hash.hex()

    @property
    def signed(self) -> bytes:
        return _signed(self.prev_hash, self.law_id, self.consequence_hash, self.sequence)

    def expected_hash(self, discipline: bytes) -> bytes:
        return _link(discipline, self.signed, self.signature)

    def to_json(self) -> dict[str, Any]:
        return {
            "receipt_id": self.receipt_id,
            "sequence": self.sequence,
            "prev_hash": self.prev_hash.hex(),
            "law_id": self.law_id.hex(),
            "consequence_hash": self.consequence_hash.hex(),
            "signature": self.signature.hex(),
            "evidence": self.evidence,
        }


@dataclass(frozen=True)
class Head:
    """Signed apart, so that a chain cannot be cut short unnoticed."""

    sequence: int
    hash: bytes
    signature: bytes

    def to_json(self) -> dict[str, Any]:
        return {
            "sequence": self.sequence,
            "hash": self.hash.hex(),
            "signature": self.signature.hex(),
        }


def issue(
    key: "SigningKey", discipline: bytes, after: Head | None, law: str, evidence: str
) -> tuple[Receipt, Head]:
    """The next receipt of a chain, and the chain's new head."""
    sequence, prev_hash = (after.sequence + 1, after.hash) if after else (0, digest(discipline))
    law_id, consequence = uuid.uuid5(LAW_NAMESPACE, law).bytes, digest(evidence.encode())
    signed = _signed(prev_hash, law_id, consequence, sequence)
    signature = key.sign(signed).signature
    hash = _link(discipline, signed, signature)
    head = Head(sequence, hash, key.sign(head_message(discipline, hash, sequence)).signature)
    return Receipt(sequence, hash, prev_hash, law_id, consequence, signature, evidence), head


def _signed(prev_hash: bytes, law_id: bytes, consequence_hash: bytes, sequence: int) -> bytes:
    return prev_hash + law_id + consequence_hash + sequence.to_bytes(8, "big")


def _link(discipline: bytes, signed: bytes, signature: bytes) -> bytes:
    return digest(signed[:32] + discipline + signed[32:] + signature)
