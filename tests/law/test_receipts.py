"""The chain as an outsider sees it."""

import copy
import json
import stat
import uuid

import pytest
from blake3 import blake3
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from nacl.signing import VerifyKey

from lspgate_law.chain.verify import BadLink, check_document, read_documents
from support.law import PRINTS, evidence, govern


@pytest.fixture
async def chain(project):
    project.write({"a.txt": ""})
    for axis in ("Type", "Légal", "Security"):
        await project.call("admission.refuse", uri="a.txt", axis=axis, reason='«so» "said" 😀')
    await project.call("admission.lift", uri="a.txt")
    return json.loads((await project.call("receipt.export")).text)


def test_the_formulas_of_the_manual_verify_an_export(project, chain):
    key, discipline = (
        VerifyKey(bytes.fromhex(chain["public_key"])),
        uuid.UUID(chain["discipline_id"]),
    )
    previous = blake3(discipline.bytes).digest()
    namespace = uuid.uuid5(uuid.NAMESPACE_URL, "urn:lspgate:law")
    assert len(chain["receipts"]) == 5
    for number, receipt in enumerate(chain["receipts"]):
        law_id = uuid.uuid5(namespace, json.loads(receipt["evidence"])["action"]).bytes
        consequence = blake3(receipt["evidence"].encode()).digest()
        rest = law_id + consequence + number.to_bytes(8, "big")
        signature = bytes.fromhex(receipt["signature"])
        key.verify(previous + rest, signature)
        own = blake3(previous + discipline.bytes + rest + signature).digest()
        assert receipt == {
            "receipt_id": f"rcpt-{own.hex()}",
            "sequence": number,
            "prev_hash": previous.hex(),
            "law_id": law_id.hex(),
            "consequence_hash": consequence.hex(),
            "signature": signature.hex(),
            "evidence": receipt["evidence"],
        }
        previous = own
    assert (chain["head"]["sequence"], chain["head"]["hash"]) == (4, previous.hex())
    head = b"head" + discipline.bytes + previous + (4).to_bytes(8, "big")
    key.verify(head, bytes.fromhex(chain["head"]["signature"]))
    assert stat.S_IMODE((project.state / "state/law/signing.key").stat().st_mode) == 0o600


@settings(max_examples=600, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.data())
def test_any_one_character_changed_is_caught(chain, data):
    text = json.dumps(chain, separators=(",", ":"))
    at = data.draw(st.integers(0, len(text) - 1))
    put = data.draw(st.sampled_from(["", *'0123456789abcdefAF"\\,.-é']))
    changed = text[:at] + put + text[at + data.draw(st.integers(0, 1)) :]
    try:
        [document] = read_documents(changed)
        check_document(document)
    except BadLink:
        return
    assert document == chain


def test_every_field_dropped_or_retyped_and_every_move_is_caught(chain):
    def fails(change):
        changed = copy.deepcopy(chain)
        change(changed)
        with pytest.raises(BadLink) as caught:
            check_document(changed)
        return caught.value.sequence

    def parts(document):
        return [document, document["head"], *document["receipts"]]

    for index, part in enumerate(parts(chain)):
        for key in part:
            fails(lambda d, i=index, k=key: parts(d)[i].pop(k))
            for value in (None, True, 1.0, -1, 2**70, "", "\ud800", [], {}):
                fails(lambda d, i=index, k=key, v=value: parts(d)[i].update({k: v}))
    for n, receipt in enumerate(chain["receipts"]):
        assert fails(lambda d, n=n: d["receipts"].pop(n)) == n
        assert fails(lambda d, n=n: d.update(receipts=d["receipts"][:n])) == n
        assert fails(lambda d, n=n, r=receipt: d["receipts"].insert(n, r)) == n + 1
        assert fails(lambda d, n=n: d["receipts"][n].update(note="approved")) == n
        for to in range(n):
            assert fails(lambda d, n=n, to=to: d["receipts"].insert(to, d["receipts"].pop(n))) == to


async def test_validating_files(project, chain):
    async def validate(content, **params):
        project.write({"é proof.txt": content})
        return await project.call("receipt.validate", file="é proof.txt", **params)

    await project.call("receipt.export", output="chain.json")
    text = (project.root / "chain.json").read_text()
    assert (await project.call("receipt.export", output="lspgate.toml")).exit_code == 3
    third, key = chain["receipts"][2]["receipt_id"], chain["public_key"]
    assert (await validate("\ufeff" + text.replace("\n", "\r\n"), id=third)).exit_code == 0
    assert (await validate(text, public_key=key.upper())).exit_code == 0
    assert "another key" in (await validate(text, public_key="0" * 64)).text
    assert (await validate(text, id="rcpt-" + "0" * 64)).exit_code == 1
    forged = await validate(text.replace("Security", "Securitz"))
    assert (forged.exit_code, forged.data["first_bad_link"]) == (1, 3)
    for junk in ("", "[]", text[:-40], b"\xff\xfe{\0", "[" * 100_000):
        assert (await validate(junk)).exit_code == 1
    assert (await project.call("receipt.validate", file="missing")).exit_code == 2

    block = (await project.call("receipt.show", receipt_id=third[:15])).text
    assert block.startswith("-----BEGIN RECEIPT-----\n") and block.endswith("END RECEIPT-----")
    assert (await validate(f"A report:\n\n{block}\n\nRegards.", id=third)).exit_code == 0
    assert (await validate(block + block.replace("said", "sad"))).exit_code == 1
    assert (await validate(block[:-30])).exit_code == 1
    assert (await project.call("receipt.show", receipt_id="rcpt-nothing")).failed


async def test_a_flush_names_each_childs_part(project):
    govern(project)
    project.write({"a.py": PRINTS})
    for _ in range(2):
        await project.call("LspDiagnostics", file_path="a.py")
    [verdict_event] = await evidence(project, "flush")
    assert [
        (child["server_id"], child["has_andon_contribution"], child["symbol_object_id"])
        for child in verdict_event["children"]
    ] == [("ty", False, None), ("rules", True, "a.py#2:5")]
    assert len({child["findings_hash"] for child in verdict_event["children"]}) == 2
    assert (verdict_event["outcome"], verdict_event["account"]) == ("blocked", "owner")
    assert verdict_event["phase_before"] == verdict_event["phase_after"] == "initialized"
    assert verdict_event["axes"] == {"Domain": "refused"}
    assert len(verdict_event["content"]["a.py"]) == len(verdict_event["andon_prefixes"]) == 64
