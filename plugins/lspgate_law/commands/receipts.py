"""`receipt`."""

import asyncio
import json
from collections.abc import Sequence
from functools import partial
from pathlib import Path

from lspgate.api import Call, Failure, Params, Result, counted
from lspgate.api.law import Entry
from lspgate_law.chain.errors import Damage
from lspgate_law.chain.evidence import iso
from lspgate_law.chain.ledger import Ledger
from lspgate_law.chain.log import Log, read_apart
from lspgate_law.chain.receipts import BEGIN, END, PREFIX, Receipt
from lspgate_law.chain.seal import seal_error
from lspgate_law.chain.verify import BadLink, check_document, read_documents
from lspgate_law.commands.params import Export, ReceiptId, ReceiptList, Validate
from lspgate_law.commands.results import with_receipt
from lspgate_law.law import Law
from lspgate_law.registry import law_of

_MAX_FILE_BYTES = 2**30


async def list_receipts(call: Call, params: ReceiptList) -> Result:
    law = law_of(call)
    newest = (await law.read(Ledger.head)).sequence
    entries = await law.entries(newest - params.last)
    keys = "seq", "receipt_id", "kind", "action", "outcome", "account", "conversation"
    rows = [{key: getattr(e, key) for key in keys} | {"time": iso(e.time)} for e in entries]
    return Result(text="\n".join(map(_line, entries)), data={"receipts": rows})


def _line(entry: Entry) -> str:
    facts = entry.facts
    files = list(facts.get("files") or entry.content)
    about = [*files[:3], *([f"+{len(files) - 3}"] if files[3:] else [])]
    about += [*facts.get("codes", [])[:3], *filter(None, [facts.get("code"), facts.get("axis")])]
    who = entry.account if entry.conversation.startswith("default:") else entry.conversation
    what = f"{entry.kind} of {entry.action}" if entry.kind in ("denial", "action") else entry.kind
    when = iso(entry.time)[:19].replace("T", " ")
    columns = f"{entry.seq:>4}", entry.receipt_id[:17], when, f"{who[:12]:<12}"
    return f"{'  '.join(columns)}  {what}: {entry.outcome}  {' '.join(map(str, about))}".rstrip()


async def show(call: Call, params: ReceiptId) -> Result:
    law = law_of(call)
    receipt = await law.receipt(params.receipt_id)
    if receipt is None:
        message = f"This workspace's chain has no receipt {params.receipt_id}."
        raise Failure("unreadable", f"{message} See `lspgate receipt list`.")
    ledger = await law.in_thread(Log.present)
    chain = {"public_key": ledger.public_key, "discipline_id": ledger.discipline_id}
    shown = {**receipt.to_json(), **chain}
    return Result(text=f"{BEGIN}\n{json.dumps(shown, indent=2)}\n{END}", data=shown)


async def export(call: Call, params: Export) -> Result:
    law, wanted = law_of(call), (params.discipline_id or "").replace("-", "").lower()
    ledger = await law.in_thread(lambda log: log.archived(wanted) or log.present())
    if wanted not in ("", ledger.discipline_id):
        message = f"This workspace has no chain {wanted}; its own is {ledger.discipline_id}."
        raise Failure("unreadable", f"{message} See `lspgate workspace list`.")
    document = await read_apart(ledger, Ledger.export)
    text = await asyncio.to_thread(json.dumps, document, indent=1)
    if params.output is None:
        return Result(text=text, data=document)
    if not await call.host.notify("lspgate_write_output", call=call, path=params.output, text=text):
        raise Failure("unavailable", "No plugin writes files. Leave out -o, or reinstall lspgate.")
    summary = f"{counted(len(document['receipts']), 'receipt')}, signed by {ledger.public_key}."
    data = {"public_key": ledger.public_key, "output": params.output}
    return Result(text=f"Wrote {params.output}: {summary}", data=data)


async def validate(call: Call, params: Validate) -> Result:
    try:
        if params.file is None:
            count, key = await _validate_own(law_of(call), params)
        else:
            count, key = await asyncio.to_thread(_validate_file, params.file, params)
    except (BadLink, Damage) as bad:
        data = {"valid": False, "first_bad_link": bad.sequence, "cause": str(bad)}
        return Result("problems", f"Invalid: {bad}", data=data, exit=1)
    text = f"Valid: {counted(count, 'receipt')}, signed by {key}."
    if params.file and not params.public_key:
        text += "\nAnyone can sign a chain. Pass --public-key to require the key that you trust."
    return Result(text=text, data={"valid": True, "count": count, "public_key": key})


async def _validate_own(law: Law, params: Validate) -> tuple[int, str]:
    count = await _audit(law)
    key = law.view.public_key
    if params.public_key and params.public_key.lower() != key:
        raise BadLink(f"it is signed by another key, {key}")
    if params.id and await law.receipt(params.id) is None:
        raise BadLink(f"the chain has no receipt {params.id}")
    return count, key


async def _audit(law: Law) -> int:
    """Check every link and signature as they are on disk, and return how many there are."""

    def audit(ledger: Ledger) -> int:
        ledger.audit(each_signature=True)
        return ledger.head().sequence + 1

    try:
        count = await read_apart(await law.in_thread(Log.present), audit)
    except Damage as damage:
        await law.in_thread(partial(Log.mark_damaged, damage=damage))
        raise
    await law.sync()
    return count


def _validate_file(path: str, params: Validate) -> tuple[int, str]:
    file = Path(path)
    try:
        if not file.is_file() or file.stat().st_size > _MAX_FILE_BYTES:
            raise Failure(
                "unreadable", f"{path} is no regular file of up to 1 GiB. Check the path."
            )
        documents = read_documents(file.read_bytes().decode("utf-8-sig"))
    except OSError as error:
        raise Failure("unreadable", f"{path} cannot be read: {error.strerror}.") from error
    except UnicodeDecodeError as error:
        raise BadLink("it is not UTF-8 text. Write it with `receipt export -o FILE`") from error
    receipts: list[Receipt] = []
    for document in documents:
        receipts += check_document(document, params.public_key)
        if document.keys() & {"bundle", "seal", "vector"} and (cause := seal_error(document)):
            raise BadLink(cause)
    if params.id and not _holds(receipts, params.id):
        raise BadLink(f"the file has no receipt {params.id}")
    return len(receipts), ", ".join(sorted({document["public_key"] for document in documents}))


def _holds(receipts: Sequence[Receipt], receipt_id: str) -> bool:
    digits = receipt_id.removeprefix(PREFIX).lower()
    return len(digits) >= 8 and any(receipt.hash.hex().startswith(digits) for receipt in receipts)


async def reseal(call: Call, _: Params) -> Result:
    law, cause = law_of(call), None
    try:
        await _audit(law)
    except Damage as damage:
        cause = damage.message
    entry = await law.reseal(call, cause)
    previous = entry.facts["previous"].get("discipline_id")
    lines = [
        f"Archived the {'damaged' if cause else 'sound'} chain {previous} in {law.folder}.",
        f"The new chain is {entry.facts['discipline_id']}.",
        "Refusals are kept; waivers are not." if cause else "Refusals and waivers are kept.",
    ]
    data = {"discipline_id": entry.facts["discipline_id"], "archived": previous}
    return with_receipt(entry, "\n".join(lines), data)
