"""The built-in records, and the manual's tables of them."""

import re

from lspgate_lsp.catalog.records import ServerRecord, built_in
from support.toolchain import CHECKOUT
from support.verified import VERIFIED

MANUAL = (CHECKOUT / "docs/reference/servers.md").read_text()


def table_row(record):
    own = [sample for sample in VERIFIED if sample.server == record.id]
    verified = ", ".join(s.language + ("*" if s.is_extended else "") for s in own)
    packages = " ".join(f"`{package}`" for package in record.install.packages)
    cells = [f"`{record.id}`", record.language, record.barrier, verified, packages]
    return f"| {' | '.join(cells)} |"


def test_the_manual_lists_each_record_and_each_key():
    assert [row for row in map(table_row, built_in().values()) if row not in MANUAL] == []
    assert [key for key in ServerRecord.model_fields if f"`{key}`" not in MANUAL] == []


def test_only_a_verified_record_names_a_barrier():
    named = {r.id for r in built_in().values() if r.barrier not in ("auto", "navigation-only")}
    assert named == {sample.server for sample in VERIFIED}
    assert len({sample.language for sample in VERIFIED}) >= 20
    assert len({record.language for record in built_in().values()}) >= 40


def test_each_record_says_how_to_get_it_and_each_install_is_pinned():
    for record in built_in().values():
        assert record.install.packages or record.install_hint, record.id
        for package in record.install.packages:
            assert re.search(r"(@v?|==)\d+\.\d+\.\d+$", package), package
