"""`lspgate.api.law.Receipts`: what other plugins may do with a workspace's chain."""

import asyncio
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from lspgate.api import Call
from lspgate.api.law import Entry
from lspgate_law.chain.seal import FORMAT_VERSION, seal_message
from lspgate_law.chain.verify import check_receipt
from lspgate_law.contents import content_hashes
from lspgate_law.law import Law


@dataclass(frozen=True)
class CallReceipts:
    _law: Law
    _call: Call

    async def record(self, kind: str, **fields: Any) -> Entry:
        return self._law.record(self._call, kind, **fields)

    async def last_seq(self, writable: bool = False) -> int:
        if writable:
            self._law.ready()
        return self._law.seq

    async def entries(
        self, since: int = -1, until: int | None = None, kinds: Sequence[str] = ()
    ) -> list[Entry]:
        return self._law.entries(since, kinds, until)

    async def entry(self, receipt_id: str) -> Entry | None:
        return self._law.entry(receipt_id)

    async def public_key(self) -> str:
        return self._law.log.present().public_key

    async def export(self) -> dict[str, Any]:
        return self._law.export()

    async def seal(self, parts: Mapping[str, Any]) -> dict[str, Any]:
        bundle = {"bundle": FORMAT_VERSION, **parts}
        message = await asyncio.to_thread(seal_message, bundle)
        return {**bundle, "seal": self._law.sign(message)}

    async def tests_passed(self) -> bool:
        run = self._law.state.evidence.get("Fixture")
        if run is None or run["status"] != "admitted":
            return False
        tree = await self._law.contents.tree(self._call)
        return bool(run["code_hash"] == content_hashes(tree)["code_hash"])

    def why_forged(self, block: str) -> str | None:
        return check_receipt(block)
