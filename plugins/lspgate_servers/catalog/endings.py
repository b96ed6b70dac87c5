"""How a file tells its language, where no record claims its name."""

import re

from lspgate.api.notebooks import NOTEBOOK


def _by_ending(table: dict[str, str]) -> dict[str, str]:
    return {word: value for value, words in table.items() for word in words.split()}


_ALIASES = _by_ending(
    {
        ".py": f".pyw .wsgi {NOTEBOOK}",
        ".js": ".es6 .jsm",
        ".sh": ".ksh .dash",
        ".rb": ".rbw .ru .gemspec",
        ".pl": ".psgi",
        ".cpp": ".cppm .ixx",
        ".erl": ".escript",
    }
)
_INTERPRETERS = _by_ending(
    {
        ".py": "python pythonw pypy ipython uv pipx",
        ".js": "node nodejs zx",
        ".ts": "tsx ts-node deno bun",
        ".sh": "sh bash dash ash ksh",
        ".rb": "ruby",
        ".pl": "perl",
        ".php": "php",
        ".lua": "lua luajit",
        ".r": "Rscript",
        ".jl": "julia",
        ".exs": "elixir",
        ".erl": "escript",
        ".zsh": "zsh",
        ".fish": "fish",
        ".awk": "awk gawk",
        ".tcl": "tclsh wish expect",
        ".ps1": "pwsh",
        ".groovy": "groovy",
    }
)
UNSERVED = _by_ending(
    {
        "awk": ".awk",
        "cobol": ".cob .cbl",
        "coffeescript": ".coffee",
        "crystal": ".cr",
        "cuda": ".cu",
        "cython": ".pyx",
        "fish": ".fish",
        "gdscript": ".gd",
        "groovy": ".groovy",
        "haxe": ".hx",
        "lisp": ".lisp .el",
        "mojo": ".mojo",
        "pascal": ".pas",
        "purescript": ".purs",
        "racket": ".rkt",
        "solidity": ".sol",
        "systemverilog": ".sv",
        "tcl": ".tcl",
        "vb": ".vb",
        "vhdl": ".vhd .vhdl",
        "zsh": ".zsh",
    }
)
"""Languages of programs, not of data or builds, for which the catalog has no server."""

_NO_SCRIPTS = {"Makefile", "Kconfig", "Kbuild", "BUILD", "OWNERS", "LICENSE", "README"}
"""Large trees have thousands."""
_SHELL_GLUE = re.compile(r"gradlew|mvnw|configure|(pre|post|prepare)-[a-z-]+|commit-msg")
"""What a tool wrote, and git's hooks."""
_WORD = re.compile(r"(?:^|[\s/]|-S)([A-Za-z][A-Za-z-]*)[\d.]*t?(?=\s|$)")


def extension(name: str) -> str:
    return name[name.rfind(".") :].lower() if "." in name else ""


def may_be_script(name: str) -> bool:
    return extension(name) in ("", ".cgi", ".fcgi") and name not in _NO_SCRIPTS


def usual_name(name: str, data: bytes) -> str:
    """With its language's usual extension added, where another one or a shebang tells that."""
    if not (
        may_be_script(name) and (line := data[:256].removeprefix(b"\xef\xbb\xbf"))[:2] == b"#!"
    ):
        return name + _ALIASES.get(extension(name), "")
    words = _WORD.findall(line.splitlines()[0][2:].decode(errors="replace"))
    ending = next((_INTERPRETERS[word] for word in words if word in _INTERPRETERS), "")
    return name if ending == ".sh" and _SHELL_GLUE.fullmatch(name) else name + ending
