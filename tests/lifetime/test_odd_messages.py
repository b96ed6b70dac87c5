"""What fuzzing and its review found in the reading of a server's messages."""

import asyncio

import pytest

from lspgate.api.frames import read_frame
from support.scripted import PULL, check, lines, scripted


async def test_a_header_full_of_spaces_is_read_in_one_pass():
    stream = asyncio.StreamReader(limit=2**20)
    # A pattern that backtracks would need hours for this.
    stream.feed_data(b"Content-Type: a" + b" " * 10**6 + b"b\r\nContent-Length: 2 \r\n\r\n{}")
    assert await read_frame(stream, 2) == {}


@pytest.mark.parametrize(
    ("line", "message", "expected"),
    [(-1, "m", [1]), (0, {"value": 1.5}, [1]), (9.5, "m", None), ("0", "m", None)],
)
async def test_an_odd_diagnostic_is_shown_or_blamed_on_its_server(project, line, message, expected):
    span = {end: {"line": line, "character": -1} for end in ("start", "end")}
    scripted(project, replies={PULL: {"items": [{"range": span, "message": message}]}})
    project.write({"a.my": "fine\n"})
    result = await check(project)
    assert lines(result) == expected if expected else result.reason == "server-error"
