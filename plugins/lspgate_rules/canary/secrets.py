"""SECRET-001: a private key, or a token whose form names its issuer."""

import re
from collections.abc import Iterator

from lspgate_rules.canary.catalog import SECRET
from lspgate_rules.document import Document
from lspgate_rules.linear import regex
from lspgate_rules.model import Hit, Lookup

# The header alone is no secret: parsers and manuals spell it out. A key has a body.
_PRIVATE_KEY = (
    r"-----BEGIN [A-Z ]*PRIVATE KEY(?: BLOCK)?-----"
    r"""(?:[\s"'+,]|\\[rn]|(?:Proc-Type|DEK-Info|Version|Comment): [^\n\\]*)*"""
    r"([A-Za-z0-9+/]{60,})"
)
_FORMS = {
    "a private key": _PRIVATE_KEY,
    "an AWS access key": r"\b(?:AKIA|ASIA)([A-Z0-9]{16})\b",
    "a GitHub token": r"\bgh[pousr]_([A-Za-z0-9]{36,})\b",
    "a fine-grained GitHub token": r"\bgithub_pat_(\w{82})\b",
    "a GitLab token": r"\bglpat-([\w-]{20,})",
    "a Slack token": r"\bxox[bpa]-\d{8,}-(?:\d{8,}-)*([A-Za-z0-9]{24,})",
    "a live Stripe key": r"\b[sr]k_live_([A-Za-z0-9]{24,})",
    "an Anthropic key": r"\bsk-ant-[a-z]+\d\d-([\w-]{80,})",
    "an OpenAI key": r"\bsk-(?:proj|svcacct|admin)-([\w-]{48,})",
    "an npm token": r"\bnpm_([A-Za-z0-9]{36})\b",
    "a PyPI token": r"\bpypi-AgEIcHlwaS5vcmc([\w-]{50,})",
    "a SendGrid key": r"\bSG\.([\w-]{22}\.[\w-]{43})\b",
    "a Google OAuth secret": r"\bGOCSPX-([\w-]{28})\b",
}
"""Each has one group, which holds the secret part."""

_ANY = regex("|".join(_FORMS.values()))
_MADE_UP = re.compile(
    r"example|sample|placeholder|redacted|dummy|fake|your[_-]?(api|token|key|secret|access)"
    r"|x{6}|0{8}"
    r"|^16C7e42F292c6912|^1B4a2e77838347a7",  # The tokens in GitHub's own manual.
    re.IGNORECASE,
)
_BASE64 = re.compile(r"[A-Za-z0-9+/]{8}$")


def find(document: Document) -> Iterator[Hit]:
    for match in _ANY.finditer(document.text):
        form, secret = next(pair for pair in zip(_FORMS, match.groups(), strict=True) if pair[1])
        # Encoded data, such as an image, holds every short string sooner or later.
        in_data = document.after(match.end())[:1] in ("+", "/") and form == "an AWS access key"
        in_data = in_data and _BASE64.search(document.before(match.start())) is not None
        if not (in_data or _MADE_UP.search(secret) or len(set(secret)) < 5):
            yield SECRET.hit(
                *match.span(),
                f"This looks like {form}. Read it from the environment or from a file that git "
                "ignores, and revoke it if it was ever shared.",
                "warning" if document.is_test else None,
                Lookup("ignored"),
            )
