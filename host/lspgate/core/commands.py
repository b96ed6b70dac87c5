"""The command line, derived from the action table."""

import argparse
import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cache
from types import NoneType, UnionType
from typing import Any, Literal, NoReturn, Union, get_args, get_origin

from lspgate.api import Action, Command, StreamCommand
from lspgate.core.manual import overview
from lspgate.core.plugins import index

Entry = Action[Any] | StreamCommand[Any]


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
        params = {key: value for key, value in vars(parse(arguments)).items() if value is not None}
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
        summaries = {words: entry.summary for words, (_, entry) in self._commands.items()}
        if not rest:
            raise Usage(overview(summaries, _global_parser().format_help()), mistake=False)
        verbs = {words: text for words, text in summaries.items() if words.split()[0] == rest[0]}
        if not verbs:
            raise Usage(f"There is no command `{rest[0]}`. See `lspgate --help`.", mistake=True)
        listing = "\n".join(f"  lspgate {words:<24} {text}" for words, text in verbs.items())
        if wants_help:
            raise Usage(listing, mistake=False)
        raise Usage(f"`lspgate {rest[0]}` needs one of these verbs:\n{listing}", mistake=True)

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
        fields = entry.params.model_fields
        for name in (
            *command.positional,
            *(key for key in fields if key not in command.positional),
        ):
            field = fields[name]
            _add(parser, command, name, field.annotation, field.is_required(), field.description)
        return parser


def _add(
    parser: _Parser, command: Command, name: str, kind: Any, required: bool, about: str | None
) -> None:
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
        parser.add_argument(name, **options)
        return
    if kind is bool:
        options = {"help": options["help"], "action": "store_true", "default": None}
    elif many:
        options["action"] = "append"
    spellings = command.flags.get(name, ["--" + name.replace("_", "-")])
    parser.add_argument(*spellings, dest=name, required=required, **options)


def seconds(text: str) -> float:
    value = float(text)
    if not (value > 0 and math.isfinite(value)):
        raise argparse.ArgumentTypeError("must be a positive number of seconds")
    return value


@cache
def _global_parser() -> _Parser:
    parser = _Parser(prog="lspgate", usage=argparse.SUPPRESS, add_help=False, allow_abbrev=False)
    add = parser.add_argument_group("Global flags, before or after the command").add_argument
    add("--json", action="store_true", help="print the whole result as JSON")
    add("--workspace", metavar="DIR", help="default: the git top level, else this folder")
    add("--on", metavar="PLACE", help="host, sandbox, sandbox:NAME, computer:NAME (LSPGATE_ON)")
    add("--conversation", metavar="ID", help="whose slots to use (LSPGATE_CONVERSATION)")
    add("--timeout", metavar="SECONDS", type=seconds, help="how long to wait for each answer")
    add("--token", help="act as that account (LSPGATE_TOKEN)")
    add("--state", metavar="DIR", help="keep all of lspgate's files here (LSPGATE_STATE)")
    add("--version", action="store_true", help="print the version")
    add("-h", "--help", action="store_true", help="show this, or a command's own help")
    return parser
