"""The parameters of the law's actions. Their names are those of the `max/*` methods."""

from typing import Annotated, Any, Literal

from pydantic import Field, StringConstraints

from lspgate.api import HostPath, Params, PlacePath

Text = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=2000)]
Name = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=200)]
Code = Annotated[Name, Field(coerce_numbers_to_str=True)]

_FILE = "A file of the workspace."
_MOMENT = "An ISO 8601 time, or seconds since 1970. Default: now."


class Scope(Params):
    base: Name | None = Field(None, description="Judge what differs from the merge base with it.")
    all: bool = Field(False, description="Judge every file, and count every finding.")


class GateCheck(Scope):
    gate_id: Literal["release", "andon"] = Field(
        "release", description="`andon` blocks only for what pulls the andon. Default: release."
    )
    format: Literal["text", "agent-context", "sarif", "github"] = Field(
        "text", description="What to print."
    )


class Score(Scope):
    strict_mode: bool | None = Field(None, description="An unknown axis bars a release too.")


class Release(Score):
    workspace: str | None = Field(None, description="Default: the caller's.")


class VectorOf(Params):
    uri: PlacePath | None = Field(None, description="A file or folder. Default: the workspace.")


class Delta(Params):
    since_seq: int = Field(0, ge=-1, lt=2**62, description="The `seq` of the last answer.")


class AdmissionStatus(VectorOf):
    axes: list[Name] | None = Field(None, description="Only this axis. Repeatable.")


class Refusal(Params):
    uri: PlacePath = Field(description=_FILE)
    axis: Name = Field(description="Such as Security, or a name of your own.")
    reason: Text = Field(description="Why. It goes into the receipt.")


class Lift(Params):
    uri: PlacePath | None = Field(None, description="Its file. Not needed if there is only one.")
    axis: Name | None = Field(None, description="Default: every axis refused for the file.")
    reason: Text | None = Field(None, description="Why. It goes into the receipt.")


class Listing(Scope):
    uri: PlacePath | None = Field(None, description="List all in this file or folder, old or new.")


class Watch(Scope):
    format: Literal["text", "json"] = Field("text", description="`json`: one object a line.")


class OneFinding(Params):
    uri: PlacePath = Field(description=_FILE)
    code: Code = Field(description="The finding's code.")


class Explain(OneFinding):
    line: int | None = Field(None, ge=1, description="Only the finding on this line.")
    range: dict[str, dict[str, int]] | None = Field(None, description="For editors: an LSP range.")


class Waiver(OneFinding):
    reason: Text = Field(description="Why it may stay. It goes into the receipt.")


class ReceiptId(Params):
    receipt_id: Name = Field(description="An id, or its first eight digits or more.")


class ReceiptList(Params):
    last: int = Field(20, ge=1, le=100_000, description="How many of the newest. Default: 20.")


class Export(Params):
    discipline_id: Name | None = Field(None, description="An archived chain of this workspace.")
    output: HostPath | None = Field(None, description="Write it to this file.")


class Validate(Params):
    id: Name | None = Field(None, description="Also require this receipt to be in the chain.")
    file: HostPath | None = Field(None, description="An exported chain, or shown receipts.")
    public_key: str | None = Field(
        None, pattern="^[0-9a-fA-F]{64}$", description="The key that must have signed it, in hex."
    )


class Snapshot(Params):
    timestamp: str | float | None = Field(None, description=_MOMENT)


class SnapshotId(Params):
    id: Name = Field(description="An id from `lspgate snapshot create`.")


class Show(Params):
    id: Name | None = Field(None, description="An id from `lspgate snapshot create`.")
    uri: Text | None = Field(None, description="A virtual document, such as max://gate.")


class Transition(Params):
    from_state: Name = Field(description="The present phase; see `lspgate state show`.")
    to_state: Name = Field(description="A later one: initializing, initialized, shut-down, exited.")
    evidence: Any = Field(None, description="Why. It goes into the receipt.")
    connection: bool = Field(False, description="Move the conversation's own phases.")


class Fire(Params):
    event_type: Name = Field(description="`diagnostic`, `clear`, or one that a plugin declares.")
    payload: str | dict[str, Any] = Field("{}", description="A JSON object.")


class Propagate(Params):
    source_uri: PlacePath = Field(description="The file that the other depends on.")
    target_uri: PlacePath = Field(description="The dependent file.")


class Maintenance(Params):
    action: Literal["drain_ocel", "flush", "checkpoint"] = Field(description="What to do.")


class Overview(Params):
    ts: str | float | None = Field(None, description=_MOMENT)
