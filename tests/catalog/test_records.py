"""The built-in records."""

import re

from lspgate_servers.catalog.recipes import runtimes
from lspgate_servers.catalog.records import built_in
from support.verified import VERIFIED


def test_only_a_verified_record_names_a_barrier():
    named = {r.id for r in built_in().values() if r.barrier not in ("auto", "navigation-only")}
    assert named == {sample.server for sample in VERIFIED}
    assert len({sample.language for sample in VERIFIED}) >= 20
    assert len({record.language for record in built_in().values()}) >= 40


def test_each_record_says_how_to_get_it_and_each_install_is_pinned():
    for record in built_in().values():
        assert record.install.packages or record.install_hint, record.id
        for package in (*record.install.packages, *(r.conda for r in runtimes().values())):
            assert re.search(r"(@v?|\w==?)\d+[._]\d+[._]\d+$", package), package
