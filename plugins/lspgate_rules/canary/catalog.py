"""The canary's ten rules. Only the precise ones are errors."""

from lspgate.api import Severity
from lspgate_rules.model import Pack, Rule


def _rule(name: str, severity: Severity, message: str, why: str, axis: str = "Domain") -> Rule:
    return Rule(f"ANTI-LLM-{name}", severity, axis, message, why, "canary")


SURFACE = _rule(
    "SURFACE-001",
    "error",
    "A forbidden name is imported or depended on.",
    "The project lists this name under `forbidden` in [law]. Use something else.",
)
RECEIPT = _rule(
    "RECEIPT-001",
    "error",
    "A cited receipt is malformed or forged.",
    "A receipt proves something only if lspgate issued it. Cite a real one or none.",
)
SECRET = _rule(
    "SECRET-001",
    "error",
    "A private key or a token is written into a file.",
    "Whoever can read the repository can use a secret in it, also from its history.",
    "Security",
)
VERSION = _rule(
    "VERSION-001",
    "error",
    "A version is outside the project's scheme.",
    "Releases follow `version_scheme` in [law], and tools order them by it.",
)
ROUTE = _rule(
    "ROUTE-001",
    "warning",
    "A repair is claimed with no receipt for it. Cite the receipt of `lspgate repair apply`.",
    "Each applied repair leaves a receipt, so a claim without one cannot be checked.",
)
AUTH = _rule(
    "AUTH-002",
    "warning",
    "An approval is claimed with no receipt. Cite one in this paragraph, or drop the claim.",
    "Anyone can write that something was approved. Only a record shows that it was.",
)
CLAIM = _rule(
    "CLAIM-001",
    "warning",
    "Tests are said to pass, and no Fixture receipt shows it for this content. "
    "Run `lspgate release attempt`, or drop the claim.",
    "A report of success counts when the evidence command ran on these very files.",
)
SILENCE = _rule(
    "SILENCE-001",
    "warning",
    "A blanket suppression hides every finding on its line.",
    "It also hides the faults that come later. Fix the finding, or name its code.",
)
TEST = _rule(
    "TEST-001",
    "warning",
    "A test is skipped or asserts nothing.",
    "A test that cannot fail makes a suite look greener than it is.",
)
STUB = _rule(
    "STUB-001",
    "warning",
    "A function's body is a placeholder.",
    "It passes the type checker and does not do its job. Write it or remove it.",
)

_RULES = (SURFACE, RECEIPT, SECRET, VERSION, ROUTE, AUTH, CLAIM, SILENCE, TEST, STUB)
CANARY = Pack("canary", "1.0.0", None, _RULES, (), {rule.code: vars(rule) for rule in _RULES})

BROKEN_PACK = Rule(
    "PACK-001",
    "warning",
    "Domain",
    "A rule pack did not load.",
    "None of its rules is checked, so the Domain axis is unknown.",
    "rules",
)
