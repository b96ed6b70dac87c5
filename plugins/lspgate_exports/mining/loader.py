"""Where Declare models come from: the built-in files, and a workspace's `.lspgate/models/`."""

import tomllib
from functools import cache
from importlib.resources import files
from typing import Annotated, Literal, Self

from pydantic import BeforeValidator, Field, ValidationError, model_validator

from lspgate.api import Call, Failure, Table, explain
from lspgate.api.config import WORKSPACE_FOLDER
from lspgate_exports.mining.declare import Constraint, Model
from lspgate_exports.mining.templates import TEMPLATES

FOLDER = f"{WORKSPACE_FOLDER}/models"
_BUILT_IN = ("compositor", "anti-llm")
_MAX_BYTES = 2**18

_Activities = Annotated[
    tuple[Annotated[str, Field(min_length=1)], ...],
    BeforeValidator(lambda given: [given] if isinstance(given, str) else given),
    Field(min_length=1),
]


class _ConstraintTable(Table):
    template: str
    a: _Activities
    b: _Activities = ()

    @model_validator(mode="after")
    def _fits_its_template(self) -> Self:
        if self.template not in TEMPLATES:
            raise ValueError(f"{self.template} is no template (known: {', '.join(TEMPLATES)})")
        if TEMPLATES[self.template].is_binary != bool(self.b):
            raise ValueError(f"{self.template} takes {'only `a`' if self.b else '`a` and `b`'}")
        return self


class _ModelFile(Table):
    version: Literal[1] = 1
    about: str = ""
    case: str = Field("conversation", min_length=1)
    constraint: list[_ConstraintTable] = Field(min_length=1, max_length=256)


def parse(name: str, shown: str, data: bytes) -> Model:
    try:
        table = _ModelFile.model_validate(tomllib.loads(data.decode("utf-8-sig")))
    except UnicodeDecodeError as error:
        raise _broken(shown, "it is not saved as UTF-8") from error
    except tomllib.TOMLDecodeError as error:
        raise _broken(shown, str(error)) from error
    except ValidationError as error:
        raise _broken(shown, explain(error, "key")) from error
    constraints = (Constraint(each.template, each.a, each.b) for each in table.constraint)
    return Model(name, table.case, tuple(dict.fromkeys(constraints)), table.about)


@cache
def built_in(name: str) -> Model:
    return parse(name, name, (files(__package__) / "models" / f"{name}.toml").read_bytes())


async def load_models(call: Call) -> dict[str, Model | Failure]:
    """Every model by name, built-in ones first. A file that does not load hides no other."""
    models: dict[str, Model | Failure] = {name: built_in(name) for name in _BUILT_IN}
    rules, folder = call.place.rules, call.locate(FOLDER)
    own = [path for path in (await call.journal()).files if path.startswith(folder)]
    for path in sorted(own):
        if rules.parent(path) != folder or not path.endswith(".toml"):
            continue
        name, shown = rules.name(path).removesuffix(".toml"), call.show(path)
        if name in _BUILT_IN:
            models[shown] = _broken(shown, f"{name} is the name of a built-in model")
            continue
        try:
            data = await call.place.read(await call.place.admit(path), _MAX_BYTES)
            models[name] = parse(name, shown, data)
        except Failure as failure:
            models[name] = failure
    return models


async def choose(call: Call, name: str | None) -> list[Model]:
    """The named model, or all. Raises for one that is missing or does not load."""
    models = await load_models(call)
    if name is not None and name not in models:
        raise Failure(
            "bad-request",
            f"There is no model {name}. Name one of {', '.join(models)}, or add it to {FOLDER}/.",
        )
    chosen = []
    for model in models.values() if name is None else [models[name]]:
        if isinstance(model, Failure):
            raise model
        chosen.append(model)
    return chosen


def _broken(shown: str, cause: str) -> Failure:
    return Failure("bad-config", f"{shown}: {cause}. Fix the file and ask again.")
