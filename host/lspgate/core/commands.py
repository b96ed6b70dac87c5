"""The command line, derived from the action table."""

import argparse
import math
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from importlib.metadata import distribution
from itertools import takewhile
from types import NoneType, UnionType
from typing import Any, Literal, NoReturn, Union, get_args, get_origin

from lspgate.api import Action, Command, StreamCommand
from lspgate.api.actions import STANDARD_INPUT
from lspgate.core import manual
from lspgate.core.plugins import index

Entry = Action[Any] | StreamCommand[Any]
Argument = tuple[Sequence[str], dict[str, Any]]
"""The names and options for argparse's `add_argument`."""


class Usage(Exception):
    """Parsing ended with something to print: help, or a mistake."""

    def __init__(self, text: str, mistake: bool) -> None:
        self.text = text
        self.mistake = mistake


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise Usage(f"{message}. See `{self.prog} --help`.", mistake=True)


@dataclass(frozen=True)
class Parsed:
    entry: Entry
    params: dict[str, Any]


class CommandLine:
    def __init__(self, entries: Iterable[Entry]) -> None:
        pairs = [(entry.command, entry) for entry in entries if entry.command]
        self._commands = index([pairs], lambda pair: pair[0].words, "command")
        self._parser = cache(self._build_parser)

    def __iter__(self) -> Iterator[tuple[Command, Entry]]:
        return (self._commands[words] for words in sorted(self._commands))

    def split(self, argv: Sequence[str]) -> tuple[argparse.Namespace, list[str]]:
        """The global flags, wherever they stand, and everything else."""
        cut = argv.index("--") if "--" in argv else len(argv)
        flags, rest = _global_parser().parse_known_args(argv[:cut])
        return flags, [*rest, *argv[cut:]]

    def parse(self, rest: Sequence[str], wants_help: bool = False) -> Parsed:
        if rest[:1] == ["help"]:
            rest, wants_help = rest[1:], True
        words = self._words(rest)
        if words is None:
            self._explain(rest, wants_help)
        command, entry = self._commands[words]
        parser, arguments = self._parser(words), rest[len(words.split()) :]
        if wants_help:
            raise Usage(parser.format_help().rstrip(), mistake=False)
        # Intermixed parsing lets flags stand between positionals, but mishandles `--`.
        parse = parser.parse_args if "--" in arguments else parser.parse_intermixed_args
        try:
            given = vars(parse(arguments))
        except Usage as usage:
            raise self._mistyped(words, arguments) or usage from None
        params = {key: value for key, value in given.items() if value is not None}
        try:
            return Parsed(entry, command.rewrite(params) if command.rewrite else params)
        except ValueError as error:
            parser.error(str(error))

    def action_for(self, argv: Sequence[str]) -> Action[Any] | None:
        try:
            words = self._words(self.split(argv)[1])
        except Usage:
            return None
        entry = self._commands[words][1] if words else None
        return entry if isinstance(entry, Action) else None

    def _words(self, rest: Sequence[str]) -> str | None:
        tries = (" ".join(rest[:count]) for count in (2, 1))
        return next((words for words in tries if words in self._commands), None)

    def _explain(self, rest: Sequence[str], wants_help: bool) -> NoReturn:
        if not rest or (wants_help and list(rest) == ["--all"]):
            raise Usage(self._overview(whole=bool(rest)), mistake=False)
        noun = rest[0]
        if noun.startswith("-"):
            known = [*_global_spellings(), *(["--all"] if wants_help else [])]
            guesses = ["--help --all"] if list(rest) == ["--all"] else _nearest_flag(noun, known)
            raise _no_such(f"global flag `{noun.partition('=')[0]}`", guesses, "--help")
        verbs = {
            f"lspgate {command.words}": entry.summary
            for command, entry in self
            if command.words.split()[0] == noun
        }
        if not verbs:
            near = manual.nearest_commands(list(rest), self._commands)
            guesses = [f"lspgate {words}" for words in near]
            raise _no_such(f"command `{noun}`", guesses, "--help --all")
        if wants_help:
            raise Usage(manual.rows(verbs), mistake=False)
        needs = f"`lspgate {noun}` needs one of these verbs:\n{manual.rows(verbs)}"
        raise self._mistyped_verb(noun, rest[1:]) or Usage(needs, mistake=True)

    def _overview(self, whole: bool) -> str:
        own = {point.module.partition(".")[0] for point in distribution("lspgate").entry_points}
        everyday: dict[str, str] = {}
        foreign: dict[str, str] = {}
        others: dict[str, str] = {}
        for command, entry in self:
            # Whoever installed a plugin wants to see its commands, whatever it declares.
            group = everyday if command.everyday else others if _package(entry) in own else foreign
            group[command.words] = entry.summary
        groups = {"Everyday commands": everyday, "From other plugins": foreign}
        if whole:
            groups["More commands"] = others
        return manual.overview(groups, GLOBAL_FLAGS, whole)

    def _mistyped(self, words: str, arguments: Sequence[str]) -> Usage | None:
        """A better message than argparse's, where a flag or verb was nearly right."""
        known = _global_spellings()
        known += [name for names, _ in _arguments(*self._commands[words]) for name in names]
        known = [name for name in known if name.startswith("-")]
        for argument in takewhile("--".__ne__, arguments):
            flag = argument.partition("=")[0]
            is_unknown = flag.startswith("-") and flag not in known
            if is_unknown and (guesses := _nearest_flag(flag, known)):
                return _no_such(f"flag `{flag}`", guesses, f"{words} --help")
        return self._mistyped_verb(words, arguments)  # `lsp` is a command and a noun.

    def _mistyped_verb(self, noun: str, arguments: Sequence[str]) -> Usage | None:
        verbs = [words.split()[1] for words in self._commands if words.startswith(f"{noun} ")]
        verb = manual.nearest(arguments[0], verbs) if arguments else None
        if verb is None:
            return None
        guess = f"lspgate {noun} {verb}"
        return _no_such(f"command `{noun} {arguments[0]}`", [guess], f"{noun} --help")

    def _build_parser(self, words: str) -> _Parser:
        command, entry = self._commands[words]
        examples = "".join(f"  lspgate {example}\n" for example in command.examples)
        parser = _Parser(
            prog=f"lspgate {words}",
            description=entry.summary,
            epilog=(f"examples:\n{examples}\n" if examples else "")
            + "Global flags such as --json and --on: `lspgate --help`.",
            formatter_class=argparse.RawDescriptionHelpFormatter,
            add_help=False,
            allow_abbrev=False,
        )
        for names, options in _arguments(command, entry):
            parser.add_argument(*names, **options)
        return parser


def synopsis(command: Command, entry: Entry) -> str:
    """One line for the manual. It names a flag's value only where there is a choice."""
    parts = [command.words]
    for names, options in _arguments(command, entry):
        choices = "|".join(options.get("choices", ()))
        if names[0].startswith("-"):
            part, is_needed = f"{names[0]} {choices}".strip(), options["required"]
        else:
            part = (choices or names[0].upper()) + "…" * (options["nargs"] in ("+", "*"))
            is_needed = options["nargs"] in (None, "+")
        parts.append(part if is_needed else f"[{part}]")
    return " ".join(parts)


def _arguments(command: Command, entry: Entry) -> Iterator[Argument]:
    fields = entry.params.model_fields
    for name in (*command.positional, *(key for key in fields if key not in command.positional)):
        field = fields[name]
        yield _argument(command, name, field.annotation, field.is_required(), field.description)


def _argument(
    command: Command, name: str, kind: Any, required: bool, about: str | None
) -> Argument:
    if get_origin(kind) in (Union, UnionType):
        kind = next(arm for arm in get_args(kind) if arm is not NoneType)
    many = get_origin(kind) is list
    options: dict[str, Any] = {"help": (about or "").replace("%", "%%")}
    if get_origin(kind) is Literal:
        options["choices"] = get_args(kind)
    else:
        options["metavar"] = name.upper()
    if name in command.positional:
        options["nargs"] = ("+" if required else "*") if many else (None if required else "?")
        return [name], options
    if kind is bool:
        options = {"help": options["help"], "action": "store_true", "default": None}
    elif name in command.stdin:
        options = {"help": options["help"], "action": "store_const", "const": STANDARD_INPUT}
    elif many:
        options["action"] = "append"
    spellings = command.flags.get(name, ["--" + name.replace("_", "-")])
    return spellings, {"dest": name, "required": required, **options}


def _package(entry: Entry) -> str:
    function = getattr(entry.handler, "func", entry.handler)  # It may be a `partial`.
    return str(getattr(function, "__module__", "")).partition(".")[0]


def _nearest_flag(typed: str, known: Iterable[str]) -> list[str]:
    near = manual.nearest(typed.partition("=")[0], known)
    return [near] if near else []


def _no_such(what: str, guesses: Sequence[str], page: str) -> Usage:
    text = f"There is no {what}.{manual.did_you_mean(guesses)} See `lspgate {page}`."
    return Usage(text, mistake=True)


def seconds(text: str) -> float:
    value = float(text)
    if not (value > 0 and math.isfinite(value)):
        raise argparse.ArgumentTypeError("must be a positive number of seconds")
    return value


GLOBAL_FLAGS = {
    "--json": "print the whole result as JSON",
    "--workspace DIR": "default: the git top level, else this folder",
    "--on PLACE": "host (default), sandbox, sandbox:NAME or computer:NAME (LSPGATE_ON)",
    "--conversation ID": "act in that conversation (LSPGATE_CONVERSATION)",
    "--timeout SECONDS": "how long to wait for each answer",
    "--token TOKEN": "act as that account (LSPGATE_TOKEN)",
    "--state DIR": "keep all of lspgate's files here (LSPGATE_STATE)",
    "--version": "print the version",
    "-h, --help": "show the help, or a command's own",
}


def _global_spellings() -> list[str]:
    return [name for usage in GLOBAL_FLAGS for name in re.findall(r"--?[a-z]+", usage)]


@cache
def _global_parser() -> _Parser:
    parser = _Parser(prog="lspgate", add_help=False, allow_abbrev=False)
    for usage in GLOBAL_FLAGS:
        *names, last = usage.replace(",", "").split()
        if last.isupper():
            parser.add_argument(*names, type=seconds if last == "SECONDS" else str)
        else:
            parser.add_argument(*names, last, action="store_true")
    return parser
