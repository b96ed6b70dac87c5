"""Seeded junk for each parser of our own. `make test-all` runs fifty times as much."""

import asyncio
import json
import runpy
import subprocess
import sys
from contextlib import suppress
from pathlib import Path
from random import Random
from types import SimpleNamespace

import pytest
import tomlkit

from lspgate.api import Failure
from lspgate.api.frames import FrameError, read_frame, to_frame
from lspgate.remote.helper import Helper
from lspgate_law.gate.shell import lone

PUMPING = Path(__file__).with_name("pumping.py")
LINES = SimpleNamespace(**runpy.run_path(str(PUMPING)))


@pytest.fixture(params=[1, pytest.param(50, marks=pytest.mark.extended)])
def seeds(request):
    return lambda count: map(Random, range(count * request.param))


def spliced(random, tokens, most=12):
    return tokens[0][:0].join(random.choices(tokens, k=random.randint(1, most)))


async def trickle(random, stream, data):
    while data:
        size = random.randint(1, 40)
        stream.feed_data(data[:size])
        data = data[size:]
        await asyncio.sleep(0)


def test_a_line_that_counts_as_one_program_has_the_words_that_sh_sees(seeds, tmp_path):
    compared = 0
    for random in seeds(600):
        line = spliced(random, LINES.TOKENS, random.choice([3, 12]))
        for read in LINES.READERS:
            read(line)
        if "\0" not in line and (words := lone(f"x {line}")):
            said = subprocess.check_output(
                ["sh", "-c", f"set -f; printf '%s\\0' x {line.rstrip()}"], cwd=tmp_path
            )
            assert said.decode().split("\0")[:-1] == words, line
            compared += 1
    assert compared > 20


@pytest.mark.extended
@pytest.mark.timeout(900)
@pytest.mark.parametrize("shape", [("200000", "1"), ("10000", "2")])
def test_no_long_line_exhausts_time_or_memory(shape):
    done = subprocess.run([sys.executable, PUMPING, *shape], capture_output=True, text=True)
    assert done.returncode == 0, done.stdout.splitlines()[-1] + done.stderr


async def test_frames_before_junk_arrive_whole_and_junk_is_only_a_frame_error(seeds):
    junk = [b"Content-Length:", b"Content-Type: a", b"\r\n", b"\n", b" ", b"2", b"9" * 30, b"-1"]
    junk += [b"{}", b"[", b"\xff", b"\xc2\xb2", b"x" * 300, b"Content-Length: 2\r\n\r\n"]
    for random in seeds(100):
        sent = [{"jsonrpc": "2.0", "id": spliced(random, LINES.TOKENS)} for _ in range(3)]
        stream = asyncio.StreamReader(limit=256)
        data = b"".join(map(to_frame, sent)) + spliced(random, junk)
        feeding = asyncio.create_task(trickle(random, stream, data))
        feeding.add_done_callback(lambda _, stream=stream: stream.feed_eof())
        assert [await read_frame(stream, 1000) for _ in sent] == sent
        with suppress(FrameError):
            while (message := await read_frame(stream, 1000)) is not None:
                assert message == {}
        await feeding


async def test_a_remote_reply_is_its_own_bytes_or_the_place_is_lost(seeds):
    for random in seeds(100):
        tokens, streams = [], [asyncio.StreamReader(limit=32) for _ in range(2)]
        process = SimpleNamespace(stdout=streams[0], stderr=streams[1], write=tokens.append)
        helper = Helper(process, lambda words: words[0].encode(), "box")
        asked = asyncio.gather(*(helper.ask("read") for _ in range(3)), return_exceptions=True)
        await asyncio.sleep(0)
        parts = [b"\n", b"\0", b"\xff", b"x" * 50, *tokens, *(each[1:] + b"\n" for each in tokens)]
        replies = [spliced(random, parts).replace(each + b"\n", b"-") for each in tokens]
        data = b"".join(b"\n%b%b\n" % pair for pair in zip(replies, tokens, strict=True))
        cut = random.choice([len(data), random.randrange(len(data))])
        await trickle(random, streams[0], data[:cut])
        for stream in streams:
            stream.feed_eof()
        for answer, reply in zip(await asked, replies, strict=True):
            assert answer == reply or (cut < len(data) and isinstance(answer, Failure))
        await helper.lost


KEYS = {
    "tsconfig.json": "extends files include exclude references.path compilerOptions.paths.a "
    "compilerOptions.baseUrl compilerOptions.outDir compilerOptions.rootDirs",
    "package.json": "name dependencies.a workspaces exports.a main types",
    "deno.json": "name imports.a workspace exclude",
    "pyrightconfig.json": "extends include exclude ignore venv venvPath extraPaths",
    "pyproject.toml": "project.name project.dependencies tool.uv.workspace.members "
    "tool.ty.src.include tool.ty.src.exclude tool.ty.environment.python tool.ruff.extend "
    "tool.pyright.include tool.hatch.envs.default tool.poetry.name",
    "Cargo.toml": "package.name workspace.exclude dependencies.a.package target.a.dependencies",
}
BITS = [*"./*?[]!\\{}\0\n #é-", "..", "**", "../", "a", "tsconfig.json", "${configDir}", "x" * 300]


def odd_value(random, keys):
    if keys and random.random() < 0.85:
        value = {keys[0]: odd_value(random, keys[1:])}
        return [value] if random.random() < 0.15 else value
    text = spliced(random, BITS, 4)
    return random.choice([text, text, [text], [text], [text, 1], [[text]], {text: text}, 1, True])


@pytest.mark.timeout(900)
async def test_no_project_file_is_a_fault_of_ours(project, seeds):
    project.write({"sound/a.py": "", "odd/a.py": "def f(): ...", "odd/a.ts": ""})
    for random in seeds(6):
        files = {}
        for name, keys in KEYS.items():
            values = (odd_value(random, key.split(".")) for key in random.sample(keys.split(), 3))
            table = {k: v for each in values if isinstance(each, dict) for k, v in each.items()}
            text = json.dumps(table) if name.endswith("json") else tomlkit.dumps(table)
            files[f"odd/{name}"] = random.choice([text] * 6 + ["", text[: len(text) // 2]])
        project.write(files)
        for name, params in [("doctor", {}), ("check", {"paths": ["."]}), ("gate.check", {})]:
            result = await project.call(name, **params)
            assert result.reason != "internal-error", (result.text, files)
