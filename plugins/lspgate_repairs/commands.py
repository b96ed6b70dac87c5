"""`LspEdit` and the four commands that are its forms for a shell."""

import re
from typing import Any, Self

from pydantic import Field, PositiveInt, model_validator

from lspgate.api import Action, Call, Command, Params, PlacePath, Result
from lspgate.api.actions import PlaceEntry
from lspgate_repairs.schemas import Change, DryRun, Moving

_PLACED = re.compile(r"(?P<file_path>.+?):(?P<line>\d+):?", re.DOTALL)
_WAYS = ("replace", "before", "after", "delete")


class _Symbol(Params):
    file_path: PlacePath | None = Field(None, description="A file that declares or uses it.")
    symbol: str | None = Field(None, description="Its name, such as `total` or `Cart.total`.")
    line: PositiveInt | None = Field(None, description="Its line, where it has several meanings.")


class RenameSymbol(_Symbol):
    new_name: str = Field(description="The new name.")
    dry_run: DryRun = False
    force: bool = Field(False, description="Even if it is incomplete or brings errors.")


class MovePath(Moving):
    file_path: PlaceEntry = Field(description="The file or folder.")
    new_path: PlaceEntry = Field(description="Its whole new path, which must not exist.")
    dry_run: DryRun = False
    force: bool = Field(False, description="Even if it is incomplete or brings errors.")


class EditSymbol(_Symbol):
    replace: str | None = Field(None, description="Put standard input in its place.")
    before: str | None = Field(None, description="Put standard input before it.")
    after: str | None = Field(None, description="Put standard input after it.")
    delete: bool = Field(False, description="Delete it, unless it is used.")
    dry_run: DryRun = False
    force: bool = Field(False, description="Delete it even while it is used.")

    @model_validator(mode="after")
    def _has_one_way(self) -> Self:
        _way(vars(self))
        return self


class FixFile(Params):
    file_path: PlacePath = Field(description="The file.")
    code: str | None = Field(None, description="Only the findings with this code.")
    line: PositiveInt | None = Field(None, description="Only those on this line.")
    dry_run: DryRun = False


def _way(given: dict[str, Any]) -> str:
    ways = [way for way in _WAYS if given.get(way) not in (None, False)]
    if len(ways) != 1:
        raise ValueError("give one of --replace, --before, --after and --delete")
    return ways[0]


def _split_line(given: dict[str, Any]) -> dict[str, Any]:
    placed = _PLACED.fullmatch(given.get("file_path", ""))
    return given | placed.groupdict() if placed else given


def _split_symbol(given: dict[str, Any]) -> dict[str, Any]:
    """`SYMBOL`, `FILE SYMBOL` and `FILE:LINE SYMBOL`."""
    if "symbol" not in given and "file_path" not in given:
        raise ValueError("name a symbol, such as `Cart.total`")
    if "symbol" not in given:
        given["symbol"] = given.pop("file_path")
    return _split_line(given)


def _split_edit(given: dict[str, Any]) -> dict[str, Any]:
    _way(given)  # Before standard input is waited for.
    return _split_symbol(given)


def _action(name: str, summary: str, params: type[Params], command: Command | None) -> Action[Any]:
    async def handler(call: Call, given: Params) -> Result:
        from lspgate_repairs.changing import change

        fields = {key: value for key, value in vars(given).items() if key not in _WAYS}
        if isinstance(given, EditSymbol):
            way = _way(vars(given))
            fields |= {"kind": way, "content": None if given.delete else getattr(given, way)}
        elif command:
            fields["kind"] = command.words
        return await change(call, name, Change.checked(fields))

    return Action(
        name, summary, params, handler, "user", "write", command, policy="recovery", receipt="own"
    )


ACTIONS = [
    _action(
        "LspEdit",
        "Change code by name, in all files or none, and get the diff and the errors it brought or "
        "fixed. rename: a symbol, everywhere. move: a file or folder, with its imports. "
        "replace, before, after, delete: a whole declaration. fix: a file's quick fixes, such as "
        "missing imports.",
        Change,
        None,
    ),
    _action(
        "change.rename",
        "Rename a symbol in the whole project.",
        RenameSymbol,
        Command(
            "rename",
            ["file_path", "symbol", "new_name"],
            rewrite=_split_symbol,
            examples=["rename Cart.total price", "rename cart.py:12 total price --dry-run"],
            everyday=True,
        ),
    ),
    _action(
        "change.move",
        "Move a file or folder, with every import of it and in it.",
        MovePath,
        Command(
            "move",
            ["file_path", "new_path"],
            examples=["move shop/cart.py shop/orders/cart.py", "move src/util src/lib --dry-run"],
            everyday=True,
        ),
    ),
    _action(
        "change.edit",
        "Replace or delete a declaration, or add text beside it.",
        EditSymbol,
        Command(
            "edit",
            ["file_path", "symbol"],
            rewrite=_split_edit,
            examples=["edit Cart.total --replace < new.py", "edit cart.py unused --delete"],
            everyday=True,
            stdin=_WAYS[:3],
        ),
    ),
    _action(
        "change.fix",
        "Apply a file's quick fixes, such as missing imports.",
        FixFile,
        Command(
            "fix",
            ["file_path", "code"],
            rewrite=_split_line,
            examples=["fix cart.py", "fix app.ts:12 2304"],
            everyday=True,
        ),
    ),
]
