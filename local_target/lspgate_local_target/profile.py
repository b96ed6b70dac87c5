"""The PATH and toolchain variables that the user has at a prompt, and an SSH command lacks."""

import asyncio
import secrets
from contextlib import suppress

from lspgate.api.places import INHERITED
from lspgate.remote.helper import as_text, last_words, read_through
from lspgate.remote.link import Link

_PATIENCE_SECONDS = 8
_USUAL_FOLDERS = (".local/bin", ".cargo/bin", "go/bin")


async def adopt_profile(link: Link) -> None:
    # nvm installs itself for interactive shells only; other profiles break in one.
    found = await _variables(link, "-l", "-i") or await _variables(link, "-l")
    link.env = {key: value for key, value in found.items() if INHERITED.fullmatch(key)}
    usual = [f"{link.home}/{folder}" for folder in _USUAL_FOLDERS]
    folders = [*found.get("PATH", "").split(":"), *link.search_path, *usual]
    link.search_path = [folder for folder in dict.fromkeys(folders) if folder.startswith("/")]


async def _variables(link: Link, *flags: str) -> dict[str, str]:
    """What `env` prints in the user's shell, apart from whatever the profile prints."""
    fence = secrets.token_hex(8)
    command = f"echo {fence}; env; echo {fence}"
    process = await link.spawn([link.shell or "sh", *flags, "-c", command], "/", {}, [])
    process.end_input()
    link.background(last_words(process))
    try:
        with suppress(TimeoutError, EOFError):
            async with asyncio.timeout(_PATIENCE_SECONDS):
                await read_through(process.stdout, fence.encode())
                lines = as_text(await read_through(process.stdout, fence.encode())).splitlines()
                return {key: value for key, _, value in (line.partition("=") for line in lines)}
        return {}
    finally:
        link.background(process.close())
