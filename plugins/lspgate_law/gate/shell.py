"""Reading an agent's shell command, as far as a guard rail needs to.

What opens a way under the andon is read strictly, and must be one plain command. What is denied at
all times is sought loosely, in every part of a line.
"""

import re
import shlex
from collections.abc import Iterator, Sequence
from itertools import pairwise

# No possessive repeats: early releases of Python 3.11 match them wrongly.
_PLAIN = re.compile(r"""(?:'[^']*'|"[^"$`\\]*"|\\[^\n]|[^'"\\;&|<>()$`\n\r{}#]|(?<=\S)#)*""")
_HERE_DOCUMENT = re.compile(r"<<-?\s*['\"\\]?(\w+)\b['\"]?([^\n]*)\n(.*?)^[ \t]*\1$", re.S | re.M)
_QUOTED = r"""'([^']*)'|"((?:\\.|[^"\\])*)"|\\(.)"""
# shlex takes quadratic time for a long word.
_TOKEN = re.compile(rf"""[();<>|&\n]+|(?:{_QUOTED}|[^ \t\r\n();<>|&'"\\])+""", re.S)
_SUBSTITUTION = re.compile(r"'[^']*'|\$\(([^()]*)\)|`([^`]*)`")
_LAW_FILE = re.compile(r"(?<![\w.-])(lspgate\.toml|\.lspgate)(?![\w.-])", re.IGNORECASE)
_LAW_PATH = re.compile(r"(^|[/\\=])(lspgate\.toml|\.lspgate([/\\].*)?)$", re.IGNORECASE)
_SED_SCRIPT = re.compile(
    r"((\d+|\$|/[^/\n]*/)(,(\d+|\$))?)?([dp]|s([/|#,@])((?!\6)[^\\\n]|\\.)*\6((?!\6)[^\\\n]|\\.)*\6[gI\d]*)"
)
_MAX_DEPTH = 4
_MAX_ARGUMENTS = 256
_MAX_HERE_DOCUMENTS = 64

_SHELLS = {"sh", "bash", "zsh", "dash", "ksh", "fish", "eval", "pwsh", "powershell"}
_VIEWERS = {"cat", "head", "tail", "nl", "wc"}
_HARMLESS = _VIEWERS | {"echo", "printf", "grep", "egrep", "rg", "ls", "less", "diff", "stat"}
_HARMLESS |= {"file", "test", "[", "tree", "which", "type", "man", "gh", "sha256sum", "cd", "bat"}
_WRITING_GIT = {"checkout", "restore", "rm", "mv", "clean", "stash", "apply"}
_ABORTABLE = {"merge", "rebase", "cherry-pick", "revert", "am"}

_REMOVERS = (
    *("npm uninstall", "npm remove", "npm rm", "pnpm remove", "pnpm rm", "yarn remove"),
    *("bun remove", "uv remove", "uv pip uninstall", "pip uninstall", "pip3 uninstall"),
    *("poetry remove", "pdm remove", "pipenv uninstall", "cargo remove", "cargo rm"),
    *("composer remove", "bundle remove"),
)
_RELOCKERS = ("uv lock", "poetry lock", "pdm lock", "npm prune", "go mod tidy")


def lone(command: str) -> list[str] | None:
    """The words of a line that runs one program and does nothing else."""
    line = command.strip().removesuffix(" 2>&1")
    tokens = _TOKEN.finditer(line) if _PLAIN.fullmatch(line) else ()
    return [_unquoted(token[0]) for token in tokens] or None


def program(word: str) -> str:
    return re.split(r"[/\\]", word)[-1].removesuffix(".exe")


def aborts_git(words: Sequence[str]) -> bool:
    return (
        len(words) == 3 and words[0] == "git" and words[1] in _ABORTABLE and words[2] == "--abort"
    )


def files_handled(words: Sequence[str]) -> list[str]:
    """The files of a command that only shows, edits, restores or deletes them; otherwise none."""
    name, *rest = words
    if name == "git" and rest[:1] in (["restore"], ["checkout"], ["rm"], ["clean"]):
        verb, *rest = rest
        if "--" in rest and verb in ("checkout", "restore"):
            return rest[rest.index("--") + 1 :]
        allowed = r"-[fqSW]+|--(force|staged|worktree|cached|ours|theirs|source=.+)"
    elif name in ("rm", "unlink"):
        allowed = r"-[fv]+|--force"
    elif name in _VIEWERS:
        allowed = r"-\w+|\+?\d+"
    elif name == "sed":
        scripts = [word for word in rest if not re.fullmatch(r"-[inEre]|", word)]
        return scripts[1:] if scripts and _SED_SCRIPT.fullmatch(scripts[0]) else []
    else:
        return []
    return [word for word in rest if word != "--" and not re.fullmatch(allowed, word)]


def removes_only(words: Sequence[str], forbidden: Sequence[str]) -> bool:
    """Whether a package manager is told to drop forbidden packages, or to renew its lock file."""
    line = " ".join(words)
    if line in _RELOCKERS:
        return True
    verb = next((verb for verb in _REMOVERS if line.startswith(f"{verb} ")), None)
    if verb is not None:
        names = [word for word in words[len(verb.split()) :] if not word.startswith("-")]
    elif line.startswith("go get ") and all(word.endswith("@none") for word in words[2:]):
        names = [word.removesuffix("@none") for word in words[2:]]
    else:
        return False
    return bool(names) and set(map(_package, names)) <= set(map(_package, forbidden))


def lspgate_calls(command: str) -> Iterator[tuple[str, ...]]:
    """The arguments of each `lspgate` that a line may run, also through a wrapper."""
    if "lspgate" not in command:
        return
    for words in filter(None, [lone(command), *(words for words, _ in _parts(command))]):
        if program(words[0]) not in _HARMLESS | {"git"}:
            for index, word in enumerate(words):
                if program(word).partition("@")[0] == "lspgate":
                    yield tuple(words[index + 1 : index + _MAX_ARGUMENTS])


def writes_law_file(command: str) -> bool:
    """Whether a line may change `lspgate.toml` or `.lspgate/`."""
    if not _LAW_FILE.search(command):
        return False
    for words, targets in _parts(command):
        name, rest = program(words[0]), words[1:]
        if name == "git":
            suspects = rest if _WRITING_GIT & set(rest[:3]) else []
        elif name == "lspgate":
            suspects = [word for flag, word in pairwise(rest) if flag in ("-o", "--output")]
        elif name == "cp" and "-t" not in rest:
            suspects = rest[-1:]
        elif name == "sed":
            suspects = rest if any(re.match(r"-\w*i|--in-place", word) for word in rest) else []
        elif name == "find":
            suspects = rest if {"-delete", "-exec"} & set(rest) else []
        elif name in _HARMLESS or name in _SHELLS:
            suspects = []
        elif {"-c", "-e", "-"} & set(rest) and any(map(_LAW_FILE.search, rest)):
            return True
        else:
            suspects = words
        if any(_LAW_PATH.search(word) for word in (*targets, *suspects)):
            return True
    return False


def _parts(command: str, depth: int = 0) -> Iterator[tuple[list[str], list[str]]]:
    """Each simple command in a line, with the files that its output is sent to."""
    if command.count("<<") <= _MAX_HERE_DOCUMENTS:
        command = _HERE_DOCUMENT.sub(_inlined, command)
    line = command.replace("\\\n", " ")
    tokens = [token[0] for token in _TOKEN.finditer(line)]
    inner = [text for match in _SUBSTITUTION.findall(line) for text in match if text]
    words: list[str] = []
    targets: list[str] = []
    for previous, token in pairwise(["", *tokens, ";"]):
        is_operator, token = token[0] in "();<>|&\n", _unquoted(token)
        if is_operator and not token.endswith((">", "<", ">|", ">&")):
            if words or targets:
                yield words or [":"], targets
            if _SHELLS & set(map(program, words)):
                inner += [word for word in words if " " in word]
            words, targets = [], []
        elif not is_operator and previous.endswith((">", ">|")):
            targets.append(token)
        elif not is_operator and (words or not re.match(r"\w+=|(then|do|else|if|!)$", token)):
            words.append(token)
    for text in inner if depth < _MAX_DEPTH else ():
        yield from _parts(text, depth + 1)


def _unquoted(word: str) -> str:
    def plain(match: re.Match[str]) -> str:
        return match[1] or match[3] or re.sub(r'\\([\\"$`])', r"\1", match[2] or "")

    return re.sub(_QUOTED, plain, word, flags=re.S)


def _inlined(here: re.Match[str]) -> str:
    """A here-document as one more argument, so that its text is not read as commands."""
    return f" {shlex.quote(here[3])} {here[2]}"


def _package(name: str) -> str:
    return re.sub(r"[-_.]+", "-", name).lower()
