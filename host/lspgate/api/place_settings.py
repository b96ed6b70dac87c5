"""The `[places]` table of the user's settings."""

from typing import Literal

from pydantic import Field

from lspgate.api.config import Section, Table

Watch = Literal["auto", "portable", "scan"]


class PlaceSettings(Table):
    lease_seconds: int = Field(20, ge=2)
    watch: Watch = "auto"


PLACES = Section("places", PlaceSettings, user_only=True)
