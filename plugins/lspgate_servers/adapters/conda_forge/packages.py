"""Solving, fetching and linking. py-rattler checks each download against the index's hash."""

from __future__ import annotations

import asyncio
import time
from collections.abc import Sequence
from pathlib import Path

import rattler
from rattler.install import InstallerReporter
from rattler.package_cache import PackageCache, PackageCacheLayer, ValidationMode
from rattler.package_streaming import download_to_writer

_SILENCE_SECONDS = 20


async def install(
    channel: str, specs: Sequence[str], without: Sequence[str], prefix: Path, cache: Path
) -> None:
    """`without` names the dependencies that the place has."""
    # pixi's settings hold mirrors and proxies too.
    config = rattler.Config.load_from_default_locations("pixi")
    client = rattler.Client.from_config(config, max_retries=1)
    print("Reading the index of conda-forge", flush=True)
    await _reach(client, rattler.Channel(channel).base_url.rstrip("/"))
    solution = await rattler.solve(
        [channel],
        specs,
        gateway=rattler.Gateway(cache_dir=cache / "index", client=client),
        virtual_packages=rattler.VirtualPackage.detect(),
    )
    records = _needed(solution, specs, without)
    if unhashed := [record.file_name for record in records if not record.sha256]:
        raise RuntimeError(f"The index has no SHA-256 for {unhashed[0]}.")
    # Installed files are hard links into the cache, so damage to an install is damage to it.
    layer = PackageCacheLayer(cache / "packages").with_validation_mode(ValidationMode.full())
    await rattler.install(
        records,
        prefix,
        package_cache=PackageCache.from_layers([layer]),
        client=client,
        execute_link_scripts=False,
        reporter=_Progress(records),  # type: ignore[abstract]  # The other hooks do nothing.
    )


async def _reach(client: rattler.Client, channel: str) -> None:
    """py-rattler would wait for ever on a network that drops all. Any answer will do."""

    class FirstBytes:
        def write(self, data: bytes) -> None:
            raise EOFError

    if channel.startswith("http"):
        url = f"{channel}/noarch/repodata.json"
        asking = asyncio.ensure_future(download_to_writer(client, url, FirstBytes()))
        await asyncio.wait([asking], timeout=_SILENCE_SECONDS)
        if not asking.done():
            raise RuntimeError(f"conda-forge gave no answer within {_SILENCE_SECONDS} s.")
        asking.exception()  # Solving will meet it again, and tell more of it.


def _needed(
    solution: Sequence[rattler.RepoDataRecord], specs: Sequence[str], without: Sequence[str]
) -> list[rattler.RepoDataRecord]:
    left = {record.name.normalized: record for record in solution}
    wanted, needed = list(specs), []
    while wanted:
        name = name_of(wanted.pop())
        if name not in map(name_of, without) and (record := left.pop(name, None)):
            needed.append(record)
            wanted += record.depends
    return needed


def name_of(spec: str) -> str:
    return rattler.MatchSpec(spec).name.normalized


class _Progress(InstallerReporter):
    def __init__(self, records: Sequence[rattler.RepoDataRecord]) -> None:
        self._sizes = {record.name.normalized: record.size or 0 for record in records}
        self._names = list(self._sizes)
        self._had: dict[int, int] = {}
        self._told = 0.0

    def on_populate_cache_start(self, operation: int, package_name: str) -> int:
        return self._names.index(package_name)

    def on_download_start(self, cache_entry: int) -> int:
        return cache_entry

    def on_download_progress(self, download_idx: int, progress: int, total: int | None) -> None:
        self._had[download_idx] = progress
        if time.monotonic() - self._told > 2:
            self._told = time.monotonic()
            had, whole = sum(self._had.values()) / 1e6, sum(self._sizes.values()) / 1e6
            print(f"Fetching from conda-forge: {had:.0f} of {whole:.0f} MB", flush=True)

    def on_populate_cache_complete(self, cache_entry: int) -> None:
        self._had[cache_entry] = self._sizes[self._names[cache_entry]]
