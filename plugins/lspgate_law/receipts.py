"""`lspgate.api.law.Receipts`: what other plugins may do with a workspace's chain."""

import asyncio
from collections.abc import Mapping, Sequence
from typing import Any

from lspgate.api import Call
from lspgate.api.law import Entry
from lspgate_law.chain.ledger import Ledger
from lspgate_law.chain.log import Log, read_apart
from lspgate_law.chain.seal import FORMAT_VERSION, seal_message
from lspgate_law.chain.verify import check_receipt
from lspgate_law.contents import content_hashes
from lspgate_law.registry import law_of


class CallReceipts:
    def __init__(self, call: Call) -> None:
        self._call = call
        self._law = law_of(call)

    async def record(self, kind: str, **fields: Any) -> Entry:
        return await self._law.record(self._call, kind, **fields)

    async def last_seq(self, writable: bool = False) -> int:
        if writable:
            await self._law.ready()
        return (await self._law.sync()).seq

    async def entries(
        self, since: int = -1, until: int | None = None, kinds: Sequence[str] = ()
    ) -> list[Entry]:
        return await self._law.entries(since, until, kinds)

    async def entry(self, receipt_id: str) -> Entry | None:
        return await self._law.entry(receipt_id)

    async def public_key(self) -> str:
        return (await self._law.in_thread(Log.present)).public_key

    async def export(self) -> dict[str, Any]:
        ledger = await self._law.in_thread(Log.present)
        return await read_apart(ledger, Ledger.export)

    async def seal(self, parts: Mapping[str, Any]) -> dict[str, Any]:
        bundle = {"bundle": FORMAT_VERSION, **parts}
        message = await asyncio.to_thread(seal_message, bundle)
        signature = await self._law.in_thread(lambda log: log.sign(message))
        return {**bundle, "seal": signature.hex()}

    async def tests_passed(self) -> bool:
        run = (await self._law.sync()).state.evidence.get("Fixture")
        if run is None or run["status"] != "admitted":
            return False
        tree = await self._law.contents.tree(self._call)
        return bool(run["code_hash"] == content_hashes(tree)["code_hash"])

    def why_forged(self, block: str) -> str | None:
        return check_receipt(block)
