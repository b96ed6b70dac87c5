"""The network settings of conda and mamba, which py-rattler does not read."""

from __future__ import annotations

import os
import re
from pathlib import Path

CHANNEL = "conda-forge"
_FILES = (
    *("/etc/conda/.condarc", "/etc/conda/condarc", "C:/ProgramData/conda/.condarc"),
    *("~/.config/conda/.condarc", "~/.config/conda/condarc", "~/.conda/.condarc"),
    *("~/.conda/condarc", "~/.condarc", "~/.mambarc"),
)


def apply() -> str:
    """Put proxies and certificates where pip, uv and py-rattler look. Returns the channel."""
    env = os.environ
    settings: dict[str, str] = {}
    for path in (*_FILES, env.get("CONDARC", ""), env.get("MAMBARC", "")):
        if os.path.isfile(path := os.path.expanduser(path)):
            settings.update(_scalars(Path(path).read_text("utf-8-sig", "replace")))
    for key in ("channel_alias", "ssl_verify"):
        if value := env.get(f"CONDA_{key.upper()}") or env.get(f"MAMBA_{key.upper()}"):
            settings[key] = value
    for scheme in ("http", "https"):
        proxy = settings.get(f"proxy_servers.{scheme}")
        if proxy and not env.get(f"{scheme.upper()}_PROXY"):
            env.setdefault(f"{scheme}_proxy", proxy)
    bundles = (settings.get("ssl_verify"), env.get("SSL_CERT_FILE"), env.get("REQUESTS_CA_BUNDLE"))
    for bundle in (os.path.expanduser(each) for each in bundles if each):
        if os.path.isfile(bundle):
            env["SSL_CERT_FILE"] = bundle
            env.setdefault("PIP_CERT", bundle)
            break
    if base := settings.get("custom_channels.conda-forge") or settings.get("channel_alias"):
        return f"{base.rstrip('/')}/conda-forge"
    return settings.get("mirrored_channels.conda-forge") or settings.get("channels") or CHANNEL


def _scalars(text: str) -> dict[str, str]:
    """YAML's block style, as `conda config` writes it. Of a list, conda-forge's first URL."""
    found: dict[str, str] = {}
    top = key = ""
    for line in text.splitlines():
        line = os.path.expandvars(re.sub(r"(^|\s)#.*", "", line))
        if item := re.match(r"""\s*-\s+["']?(\w+://\S+/conda-forge)/?["']?\s*$""", line):
            found.setdefault(key, item[1])
        elif pair := re.match(r"""(\s*)["']?(\w[\w-]*)["']?:(?:\s+["']?(.*?)["']?)?\s*$""", line):
            top = top if pair[1] else pair[2]
            key = f"{top}.{pair[2]}" if pair[1] else top
            if pair[3] and not pair[3].startswith(("[", "{")):
                found[key] = pair[3]
    return found
