"""Running an installer on a place, with the caller's network settings and word of its progress."""

import asyncio
import re
from collections.abc import Mapping, Sequence

from lspgate.api import Call, Failure, Place, Process

# What installers need to reach a registry. Servers never get these.
_NETWORK = re.compile(
    r"(https?|all|no)_proxy|(REQUESTS|CURL)_CA_BUNDLE|NETRC|NPM_TOKEN|NODE_AUTH_TOKEN"
    r"|npm_config_.*(registry|proxy|cafile|ssl|userconfig|cache|offline|auth|fetch_).*"
    r"|PIP_(.*INDEX.*|FIND_LINKS|.*CERT|PROXY|TRUSTED_HOST|.*TIMEOUT|RETRIES|CONFIG_FILE|.*CACHE_DIR)"
    r"|UV_(.*INDEX.*|FIND_LINKS|NATIVE_TLS|SYSTEM_CERTS|HTTP_.*|CONFIG_FILE|CACHE_DIR|OFFLINE)"
    r"|(CONDA|MAMBA)(RC|_CHANNEL_ALIAS|_SSL_VERIFY)|PIXI_HOME|RATTLER_AUTH_FILE"
    r"|GO(PROXY|NOPROXY|SUMDB|NOSUMDB|AUTH)",
    re.IGNORECASE,
)
# By themselves they would try for minutes to reach a network that is not there.
_IMPATIENCE = {
    "npm_config_fetch_retries": "1",
    "npm_config_fetch_retry_mintimeout": "1000",
    "npm_config_fetch_timeout": "60000",
    "PIP_RETRIES": "1",
}
_HEARTBEAT_SECONDS = 10
_LINES_SHOWN = 12


async def program(place: Place, names: Sequence[str], first: Sequence[str] = ()) -> str:
    found = await place.which(names, first)
    for name in names:
        if name in found:
            return found[name]
    raise Failure(
        "install-failed", f"{names[0]} is missing on {place.name}. Install it and put it on PATH."
    )


async def run(
    call: Call,
    step: str,
    argv: Sequence[str],
    folder: str,
    env: Mapping[str, str] | None = None,
    path: Sequence[str] = (),
    request: bytes | None = None,
) -> None:
    """Raises `Failure("install-failed")` with the installer's own words.

    One that is given a `request` is lspgate's own, and each line that it prints is progress.
    """
    heartbeat = asyncio.create_task(_keep_telling(call, step))
    try:
        process = await call.place.spawn(argv, folder, {**_network(call), **(env or {})}, path)
        try:
            process.write(request or b"")
            process.end_input()
            output = _relay(call, process) if request else process.stdout.read()
            out, err = await asyncio.gather(output, process.stderr.read())
            code = await process.wait()
        finally:
            await asyncio.shield(process.release())
    finally:
        heartbeat.cancel()
    if code:
        said = (err.strip() or out).decode(errors="replace").splitlines()
        said = [re.sub(r"(?<=://)[^/\s]+@|(?<=/t/)[\w-]{20,}", "***", line) for line in said]
        last = [f"  {line[:500]}" for line in said if line.strip()][-_LINES_SHOWN:]
        raise Failure("install-failed", "\n".join([f"{step} ended with code {code}:", *last]))


def _network(call: Call) -> dict[str, str]:
    # Another machine has its own network settings, and must not be sent the caller's tokens.
    given = call.caller.env if call.place.on_host else {}
    network = {name: value for name, value in given.items() if _NETWORK.fullmatch(name)}
    if bundle := given.get("SSL_CERT_FILE"):  # node has certificates of its own.
        network["NODE_EXTRA_CA_CERTS"] = given.get("NODE_EXTRA_CA_CERTS", bundle)
    chosen = set(map(str.lower, network))
    return {k: v for k, v in _IMPATIENCE.items() if k.lower() not in chosen} | network


async def _relay(call: Call, process: Process) -> bytes:
    async for line in process.stdout:
        call.progress(f"{line.decode(errors='replace').strip()}…")
    return b""


async def _keep_telling(call: Call, step: str) -> None:
    seconds = 0
    while True:
        call.progress(f"{step}… {seconds} s" if seconds else f"{step}…")
        await asyncio.sleep(_HEARTBEAT_SECONDS)
        seconds += _HEARTBEAT_SECONDS
