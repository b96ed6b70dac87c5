"""The parameters of the six tools. Every word here is sent to the model in every conversation."""

from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from lspgate.api import Params, PlacePath, PlacePaths

Offset = Annotated[int, Field(ge=0, description="Skip this much, to get the next part.")]
_TRIED = "Text to try in place of the file's. Nothing is saved."


class Outline(Params):
    file_path: PlacePath = Field(description="A file or folder, relative or absolute.")
    offset: Offset = 0
    depth: int | None = Field(None, ge=1, description="Levels. Default: all, or 1 for a folder.")


class Diagnostics(Params):
    file_path: PlacePath | None = Field(
        None, description="A file or folder. Default: what git says changed."
    )
    offset: Offset = 0
    content: str | None = Field(None, description=_TRIED)

    @model_validator(mode="after")
    def _names_the_file(self) -> Self:
        if self.content is not None and not self.file_path:
            raise ValueError("give the `file_path` that `content` is for")
        return self


class Check(Params):
    paths: PlacePaths = Field([], description="Files or folders. Default: what git says changed.")
    offset: Offset = 0
    content: str | None = Field(None, description=_TRIED)

    @model_validator(mode="after")
    def _names_the_file(self) -> Self:
        if self.content is not None and len(self.paths) != 1:
            raise ValueError("name the one file that the text is for")
        return self


class Position(Params):
    file_path: PlacePath | None = Field(None, description="Optional with `symbol`.")
    symbol: str | None = Field(None, description="Like `total`, `Cart.total` or `cart.Cart`.")
    line: int | None = Field(None, description="From 1. Narrows `symbol`.")
    character: int | None = Field(None, description="From 1. With `line`, in place of `symbol`.")
    offset: Offset = 0

    @model_validator(mode="after")
    def _names_a_position(self) -> Self:
        if not self.symbol and None in (self.file_path, self.line, self.character):
            raise ValueError("give `symbol`, or a file with both `line` and `character`")
        return self


class Definition(Position):
    kind: Literal["definition", "type", "implementation"] = Field(
        "definition", description="`type` goes to the definition of its type."
    )
    body: bool = Field(False, description="Show the whole declaration, also a library's.")


class References(Position):
    kind: Literal["references", "callers", "callees"] = Field(
        "references", description="`references` includes the declaration."
    )
    depth: int = Field(1, ge=1, le=10, description="Levels of callers or callees, as a tree.")

    @model_validator(mode="after")
    def _follows_calls(self) -> Self:
        if self.depth > 1 and self.kind == "references":
            raise ValueError("`depth` needs the `kind` callers or callees")
        return self


class Query(Params):
    query: str = Field(min_length=1, max_length=500, description="A name, or part of one.")
    offset: Offset = 0
