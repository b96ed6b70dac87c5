"""What a client's parameters must hold for lspgate to route them. Other keys pass through."""

from typing import Annotated, Any

from pydantic import BaseModel, ConfigDict, Field

Index = Annotated[int, Field(ge=0, lt=2**31)]
Uri = Annotated[str, Field(min_length=1, max_length=16384)]


class Shape(BaseModel):
    model_config = ConfigDict(strict=True, defer_build=True)


class Position(Shape):
    line: Index
    character: Index


class Range(Shape):
    start: Position
    end: Position


class Named(Shape):
    uri: Uri


class InDocument(Shape):
    textDocument: Named


class AtPosition(InDocument):
    position: Position
    context: dict[str, Any] | None = None


class InRange(InDocument):
    range: Range


class ActionContext(Shape):
    diagnostics: list[dict[str, Any]]


class CodeActions(InRange):
    context: ActionContext


class Rename(AtPosition):
    newName: str


class Query(Shape):
    query: str


class Execute(Shape):
    command: str
    arguments: list[Any] | None = None


class Ticket(Shape):
    lspgate: int


class Item(Shape):
    """Something from an earlier reply."""

    data: Ticket


class AboutItem(Shape):
    item: Item


class Opened(Named):
    version: int
    text: str


class DidOpen(Shape):
    textDocument: Opened


class Versioned(Named):
    version: int


class Edit(Shape):
    range: Range | None = None
    text: str


class DidChange(Shape):
    textDocument: Versioned
    contentChanges: list[Edit]


class Options(Shape):
    token: str | None = None
    on: str | None = None


class Initialize(Shape):
    capabilities: dict[str, Any]
    rootUri: Uri | None = None
    workspaceFolders: list[Named] | None = None
    # A list, because that is how an editor that runs on Lua sends an empty table.
    initializationOptions: Options | Annotated[list[Any], Field(max_length=0)] | None = None
