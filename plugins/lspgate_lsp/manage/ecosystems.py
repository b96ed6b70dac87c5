"""Running npm, pip and go on a place, so that all they install lands in one folder."""

import asyncio
import re
import sys
from collections.abc import Mapping, Sequence

from lspgate.api import Call, Failure, Place
from lspgate_lsp.catalog.records import Install
from lspgate_paths import WINDOWS

# What installers need to reach a registry. Servers never get these.
_NETWORK = re.compile(
    r"(https?|all|no)_proxy|(REQUESTS|CURL)_CA_BUNDLE|NETRC|NPM_TOKEN|NODE_AUTH_TOKEN"
    r"|npm_config_.*(registry|proxy|cafile|ssl|userconfig|cache|offline|auth|fetch_).*"
    r"|PIP_(.*INDEX.*|FIND_LINKS|.*CERT|PROXY|TRUSTED_HOST|.*TIMEOUT|RETRIES|CONFIG_FILE|.*CACHE_DIR)"
    r"|GO(PROXY|NOPROXY|SUMDB|NOSUMDB|AUTH)",
    re.IGNORECASE,
)
_HEARTBEAT_SECONDS = 10
_LINES_SHOWN = 12


async def build(call: Call, folder: str, install: Install) -> None:
    """Raises `Failure("install-failed")` with the installer's own words."""
    place, join = call.place, call.place.rules.join
    # This makes the folder, and keeps npm from taking a project above it for its own.
    await place.write(join(folder, "package.json"), b'{"private": true}\n')
    if install.pip:
        python = sys.executable if place.on_host else await _program(place, "python3", "python")
        await _run(call, "Making a virtualenv", [python, "-m", "venv", folder], folder)
        inner = join(folder, "Scripts/python.exe" if place.rules is WINDOWS else "bin/python")
        pip = [inner, "-m", "pip", "install", "--no-input", "--disable-pip-version-check"]
        await _run(call, _step("pip", install.pip), [*pip, "--no-user", *install.pip], folder)
    if install.npm:
        await _program(place, "node")
        npm = [await _program(place, "npm"), "install", "--prefix", folder, "--global=false"]
        npm += ["--ignore-scripts", "--no-audit", "--no-fund", "--no-update-notifier"]
        npm += ["--save-exact", "--loglevel=error"]
        await _run(call, _step("npm", install.npm), [*npm, *install.npm], folder)
    for module in install.go:
        go = [await _program(place, "go"), "install", module]
        await _run(call, _step("go", [module]), go, folder, {"GOBIN": join(folder, "bin")})


async def remove(place: Place, folder: str) -> bool:
    """Delete a folder of lspgate's, without following its links. True once it is gone."""
    if (await place.kinds([folder]))[0] is None:
        return True
    tool = ["cmd", "/d", "/c", "rmdir", "/s", "/q"] if place.rules is WINDOWS else ["rm", "-rf"]
    await place.run([*tool, folder], place.rules.parent(folder))
    return (await place.kinds([folder]))[0] is None


def _step(installer: str, packages: Sequence[str]) -> str:
    return f"Fetching {' '.join(packages)} with {installer}"


async def _program(place: Place, *names: str) -> str:
    found = await place.which(names)
    for name in names:
        if name in found:
            return found[name]
    raise Failure(
        "install-failed", f"{names[0]} is missing on {place.name}. Install it and put it on PATH."
    )


async def _run(
    call: Call, step: str, argv: Sequence[str], folder: str, env: Mapping[str, str] | None = None
) -> None:
    # Another machine has its own network settings, and must not be sent the caller's tokens.
    given = call.caller.env if call.place.on_host else {}
    network = {name: value for name, value in given.items() if _NETWORK.fullmatch(name)}
    heartbeat = asyncio.create_task(_keep_telling(call, step))
    try:
        done = await call.place.run(argv, folder, {**network, **(env or {})})
    finally:
        heartbeat.cancel()
    if done.code:
        said = (done.stderr.strip() or done.stdout).decode(errors="replace").splitlines()
        last = [f"  {line[:300]}" for line in said if line.strip()][-_LINES_SHOWN:]
        raise Failure("install-failed", "\n".join([f"{step} ended with code {done.code}:", *last]))


async def _keep_telling(call: Call, step: str) -> None:
    seconds = 0
    while True:
        call.progress(f"{step}… {seconds} s" if seconds else f"{step}…")
        await asyncio.sleep(_HEARTBEAT_SECONDS)
        seconds += _HEARTBEAT_SECONDS
