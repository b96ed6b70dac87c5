"""The lines that Windows' shells are given, and those that the gate is."""

import base64
import shlex

import pytest

from lspgate.system.shell import for_any_windows_shell
from lspgate_law.gate import shell
from lspgate_law.gate.windows_shells import as_sh

ENCODED = base64.b64encode("del lspgate.toml".encode("utf-16-le")).decode()


@pytest.mark.parametrize(
    "line",
    [
        r"Remove-Item -Recurse .\.lspgate\rules",
        r"Set-Content -Path C:\shop\LSPGATE.TOML -Value x",
        "Get-Content a | Out-File lspgate.toml",
        r"type a.txt > .lspgate\x.toml",
        "Copy-Item other.toml lspgate.toml -Force",
        "if (Test-Path x) { del lspgate.toml }",
        "cmd.exe /d /c erase lspgate.toml",
        'cmd /c "dir & move a lspgate.toml"',
        "pwsh -NoProfile -Command Remove-Item lspgate.toml",
        "powershell Clear-Content lspgate.toml",
        f"powershell -EncodedCommand {ENCODED}",
        "Remove-Item `\r\n lspgate.toml",
        "[IO.File]::WriteAllText('lspgate.toml', '')",
        "sed -i s/a/b/ lspgate.toml",
    ],
)
def test_a_change_to_the_law_is_seen(line):
    assert shell.writes_law_file(as_sh(line))


@pytest.mark.parametrize(
    "line",
    [
        r"Get-Content -Raw .\lspgate.toml | Select-Object -First 5",
        "$text = gc lspgate.toml",
        r"DIR .lspgate\ && TYPE lspgate.toml",
        "if (Test-Path lspgate.toml) { Get-Content lspgate.toml } else { Write-Host none }",
        "Select-String -Path lspgate.toml -Pattern strict",
        "Copy-Item lspgate.toml copy.toml -Force",
        'powershell.exe -NoProfile -Command "Get-Content lspgate.toml"',
        "cmd /c type lspgate.toml",
        "git.exe diff lspgate.toml",
        "cat lspgate.toml | grep strict",
    ],
)
def test_a_look_at_the_law_is_no_change(line):
    assert not shell.writes_law_file(as_sh(line))


@pytest.mark.parametrize(
    "line",
    [
        r"& 'C:\my tools\LSPGATE.EXE' gate reset",
        r"cd x; .venv\Scripts\lspgate.exe gate reset",
        "cmd /c call lspgate gate reset",
        "1..2 | ForEach-Object { lspgate gate reset }",
    ],
)
def test_a_call_of_lspgate_is_seen(line):
    assert ("gate", "reset") in set(shell.lspgate_calls(as_sh(line)))


@pytest.mark.parametrize(
    ("line", "files"),
    [
        (r"Remove-Item -Force -LiteralPath 'src\a b.py'", ["src/a b.py"]),
        (r"del /q src\a.py", ["src/a.py"]),
        (r"& git restore src\a.py", ["src/a.py"]),
        ("del a.py & make", None),
        ("Remove-Item a.py; make", None),
        ("Remove-Item (make)", None),
        ('cmd /c "del a.py & make"', None),
    ],
)
def test_a_way_out_is_one_plain_command(line, files):
    words = shell.lone(as_sh(line))
    assert (words and shell.files_handled(words)) == files


def test_a_hooks_line_begins_with_no_quote_and_expands_nothing():
    line = for_any_windows_shell([r"C:\Users\O'Neil & co\lspgate.exe", "--state", r"D:\a b"])
    assert line == 'C:/Users/"O\'Neil & co"/lspgate.exe --state "D:/a b"'
    assert shlex.split(line) == ["C:/Users/O'Neil & co/lspgate.exe", "--state", "D:/a b"]
    with pytest.raises(ValueError, match="would expand"):
        for_any_windows_shell([r"C:\100%\lspgate.exe"])
