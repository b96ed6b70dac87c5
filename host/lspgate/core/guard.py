"""The path guard: checks parameters, and admits each path among them."""

from collections.abc import Mapping
from dataclasses import replace
from functools import cache
from typing import Any, get_args

from pydantic import ValidationError

from lspgate.api import Call, Failure, Params, Place, explain
from lspgate.api.actions import PathMark


def parse(name: str, model: type[Params], given: Mapping[str, Any]) -> Params:
    try:
        return model.model_validate(given)
    except ValidationError as error:
        takes = ", ".join(model.model_fields) or "no parameters"
        raise Failure(
            "bad-request", f"{explain(error, 'parameter')}. {name} takes: {takes}."
        ) from error


async def admit(call: Call, params: Params) -> tuple[Params, list[str]]:
    """The parameters with their paths made absolute, and those of them that are in the place."""
    admitted: dict[str, Any] = {}
    paths: list[str] = []
    for name, mark in _path_fields(type(params)).items():
        value = getattr(params, name)
        if value is None:
            continue
        place = call.place
        if mark.on_host and not place.on_host:
            place = (await call.host.enter(replace(call.caller, on="host"))).place
        many = isinstance(value, list)
        found = [await _admit(call, place, mark, path) for path in (value if many else [value])]
        admitted[name] = found if many else found[0]
        if not mark.on_host:
            paths += found
    return params.model_copy(update=admitted), paths


async def _admit(call: Call, place: Place, mark: PathMark, path: str) -> str:
    if "\0" in path or len(path) > 4096:
        raise Failure("bad-request", "A path cannot hold a NUL or more than 4,096 characters.")
    absolute = place.rules.join(place.directory, path)
    # The owner's own command line may name any file for input or output, as with any program.
    if mark.on_host and call.account.roots is None:
        return absolute
    real = await place.admit(absolute)
    if mark.follows or real in (absolute, place.boundary(real)):
        return real
    folder, name = place.rules.split(absolute)
    return place.rules.join(await place.admit(folder), name)


@cache
def _path_fields(model: type[Params]) -> dict[str, PathMark]:
    marks = {}
    for name, field in model.model_fields.items():
        # In `PlacePath | None` the mark sits one level down.
        nested = [getattr(arm, "__metadata__", ()) for arm in get_args(field.annotation)]
        for note in (*field.metadata, *(note for notes in nested for note in notes)):
            if isinstance(note, PathMark):
                marks[name] = note
    return marks
