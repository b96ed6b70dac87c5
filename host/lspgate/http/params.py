"""The parameters of `lspgate serve`."""

from pydantic import Field

from lspgate.api import Params


class Serve(Params):
    http: str = Field(description="HOST:PORT to listen on. Port 0 takes a free one.")
    allow_origin: list[str] = Field(
        [], description="A web origin to accept beside this machine's own. Repeatable."
    )
    cert: str | None = Field(None, description="A PEM certificate chain, to speak HTTPS.")
    key: str | None = Field(None, description="Its private key, unless that file holds it.")
