"""Which files a Codex patch names."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from lspgate_agents.adapters.patch import files_patched_by, only_patches, patched_files

PATCH = """\
*** Begin Patch
*** Add File: new dir/é.py
+*** Delete File: only text.py
*** Delete File: /abs/gone.py
*** Update File: old.py
*** Move to: moved.py
@@ def f():
-*** Update File: removed text.py
+    pass
*** End of File
*** Update File: old.py
*** End Patch
"""
FILES = ["new dir/é.py", "/abs/gone.py", "old.py", "moved.py"]
LONE = f"apply_patch <<'EOF'\n{PATCH}EOF\n"


@pytest.mark.parametrize(
    "patch",
    [PATCH, PATCH.replace("\n", "\r\n"), PATCH.replace("\n***", " \t\n  ***"), LONE],
    ids=["plain", "crlf", "padded", "heredoc"],
)
def test_every_file_is_named_once_and_no_content_is(patch):
    assert patched_files(patch) == FILES


@pytest.mark.parametrize("cd", ["cd 'a b' && ", 'ls; cd "a b"&&\n'])
def test_a_shell_command_may_change_folder_first(cd):
    assert files_patched_by(cd + LONE) == [
        "a b/new dir/é.py",
        "/abs/gone.py",
        "a b/old.py",
        "a b/moved.py",
    ]


def test_a_patch_that_is_not_applied_names_nothing():
    assert files_patched_by(f"cat > notes.txt <<'EOF'\n{PATCH}EOF") == []


@pytest.mark.parametrize(
    ("command", "alone"),
    [
        (LONE, True),
        (f"cd src && {LONE}", True),
        (f"make && {LONE}", False),
        (f"{LONE}make", False),
        (f"{LONE}make\nEOF", False),
        (LONE.replace("'EOF'", "EOF"), False),  # The shell would expand its content.
        (LONE.replace("'EOF'", "'EOF' && make"), False),
        (f'cd "$(make)" && {LONE}', False),
    ],
)
def test_only_a_command_that_can_do_nothing_else_is_an_edit(command, alone):
    assert only_patches(command) is alone


LINE = st.text(st.characters(exclude_characters="\n"))


@given(st.dictionaries(LINE.map(str.strip).filter(bool), st.lists(LINE)))
def test_any_names_come_back_whatever_the_content(files):
    lines = [
        line
        for name, body in files.items()
        for line in (f"*** Add File: {name}", *(f"+{line}" for line in body))
    ]
    assert patched_files("\n".join(["*** Begin Patch", *lines, "*** End Patch"])) == list(files)
