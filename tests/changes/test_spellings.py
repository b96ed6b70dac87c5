"""git keeps the name that it has where only its letter case or Unicode form changed on disk."""

import unicodedata

from changes.scenes import APP, BROKEN, commit, errors, sh
from lspgate_paths import respellings
from support.agents import Player


def test_only_a_name_that_is_missing_takes_another_spelling():
    composed, decomposed = (unicodedata.normalize(form, "é.py") for form in ("NFC", "NFD"))
    names, present = {composed, "A.py", "a.py", "b.py", "gone.py"}, {decomposed, "a.py", "b.py"}
    assert respellings(names, present | {"B.py"}) == {composed: decomposed}


async def test_such_a_file_is_checked_and_keeps_its_old_errors(project):
    commit(project, {"app.py": None, "App.py": f"{APP}nope\n"})
    sh(project, "git config core.ignorecase true && mv App.py app.py")
    assert errors((await project.call("check", paths=["."])).text) == ["app.py:3"]
    assert errors((await Player(project).write({"lib.py": BROKEN})).text) == ["app.py:2"]
    assert errors((await project.call("gate.check")).text) == ["app.py:2"]
