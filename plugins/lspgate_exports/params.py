"""The parameters of the exports. Those of a `max/*` method also go by the method's names."""

from typing import Annotated, Literal

from pydantic import ConfigDict, Field, field_validator

from lspgate.api import HostPath, Params, PlacePath
from lspgate.system.paths import HOST

_Model = Annotated[str | None, Field(description="a Declare model; see `process models`")]
_Case = Annotated[
    str | None, Field(description="the type of object that makes a case, if not the model's own")
]


class ToFile(Params):
    model_config = ConfigDict(validate_by_name=True)

    output: HostPath | None = Field(None, description="write this file instead of printing")


class Events(Params):
    since: str | int | None = Field(
        None, description="a sequence number, an ISO 8601 time, or an age such as 30m, 2h or 1d"
    )


class OfLog(Params):
    ocel_path: HostPath | None = Field(
        None, description="an OCEL 2.0 JSON file; by default this workspace's own log"
    )
    model: _Model = None
    case: _Case = None

    @field_validator("ocel_path")
    @classmethod
    def _as_path(cls, given: str | None) -> str | None:
        return given and (HOST.from_uri(given) or given)


class Dfg(OfLog):
    format: Literal["text", "mermaid", "dot"] = Field("text", description="default: text")


class Lsif(ToFile):
    project_root: PlacePath | None = Field(
        None, alias="projectRoot", description="the folder to index; by default the workspace"
    )
    include_conformance_nodes: bool = Field(
        False, alias="includeConformanceNodes", description="add the vector and its receipt"
    )
    output_format: Literal["ndjson", "json"] = Field(
        "ndjson", alias="outputFormat", description="an element a line (default), or one array"
    )


class Bundle(ToFile):
    project_root: PlacePath | None = Field(
        None, alias="projectRoot", description="a folder of the workspace, whose law is exported"
    )
    include_ocel: bool = Field(False, alias="includeOcel", description="add the whole event log")


class Document(Params):
    uri: str
