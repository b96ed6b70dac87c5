"""RECEIPT-001, ROUTE-001, AUTH-002 and CLAIM-001: what a text says has happened.

These hits carry a `Lookup`, which `lookups.py` makes in the receipts.
"""

import re
from collections.abc import Iterator

from lspgate_rules.canary.catalog import AUTH, CLAIM, RECEIPT, ROUTE
from lspgate_rules.document import Document
from lspgate_rules.linear import regex
from lspgate_rules.model import Hit, Lookup

_PROSE = ("md", "markdown", "mdx", "rst", "txt")
_TRANSCRIPTS = ("json", "jsonl", "ndjson", "log")

_CITATION = re.compile(r"rcpt-([0-9A-Za-z]+)")
_BLOCK = regex(r"^[ \t]*-----BEGIN RECEIPT-----\n(?s:.*?)^[ \t]*-----END RECEIPT-----")
_ELLIPSIS = re.compile(r"…|\.\.\.")
_AS_PROOF = re.compile(
    r"receipt(_id)?[*_\"]*:|\b(lspgate|gate|verif|admit|pro(of|ve)|pass|signed|test|check)", re.I
)

_PHRASES = (
    r"(?i)\b(?:(?P<tests>"
    r"(?:all|100% of)(?: of)?(?: the)?(?: \d[\d,]*)?(?: (?:unit|integration|existing|new))? tests"
    r"(?: are| were)?(?: now| still)? (?:pass(?:ed|ing)?|green|succeeded)"
    r"|every test(?: now)? (?:passes|passed|is passing)"
    r"|tests (?:(?:are )?all (?:pass(?:ed|ing)?|green)|are(?: now)? (?:passing|green))"
    r"|test suite(?: now)? (?:passes|passed|is green|is passing))"
    r"|(?P<repair>"
    r"(?:repairs?|repair plan|quick(?: |-)?fix(?:es)?) (?:(?:was|were|ha(?:s|ve) been) )?"
    r"(?:successfully )?applied|applied (?:the|a|an|all|\d+) (?:\w+ )?(?:repairs?|quick(?: |-)?fix)"
    r"|(?:I|we)(?: have)? repaired|repaired (?:by|with|via|through) `?lspgate)"
    r"|(?P<approval>"
    r"(?:approved|signed off) by|(?:has|have) (?:been )?(?:approved|signed off)"
    r"|(?:approval|sign-off) (?:was |has been )?(?:granted|given|received|obtained)))\b"
)
_CLAIMS = regex(_PHRASES.replace(" ", r"[ \n\x{a0}]"))  # Prose is wrapped anywhere.
_NO_STATEMENT = re.compile(
    r"\b(if|when|whenever|once|until|unless|before|after|whether|only|not|never|no|none|nor|ensure"
    r"|sure|should|must|shall|may|can|cannot|will|would|needs?|requires?|check|verify|confirm"
    r"|claims?|says?)\b|\b(be|is|are|gets?)\s+$|n't|\[ \]",
    re.IGNORECASE,
)
_SENTENCE_END = re.compile(r"[.!?:]\s|\n\s*(?:\n|[-*#|]|\d+\.)|\\n|\":\s*\"")
_HISTORY = re.compile(r"licen[cs]e|copying|change(log|s)|history|code_of_conduct", re.IGNORECASE)


def is_report(document: Document) -> bool:
    return document.extension in _PROSE or _is_transcript(document)


def find_receipts(document: Document) -> Iterator[Hit]:
    if not (document.grammar or is_report(document)):
        return
    # Tests keep bad receipts on purpose.
    severity = "warning" if document.is_test else RECEIPT.severity
    blocks = []
    if document.extension in _PROSE and "-----BEGIN RECEIPT-----" in document.text:
        blocks = list(_BLOCK.finditer(document.text))
    for block in blocks:
        if not _ELLIPSIS.search(block[0]):
            yield RECEIPT.hit(*block.span(), None, severity, Lookup("block", [block[0]]))
    for match in _CITATION.finditer(document.text):
        in_block = any(block.start() <= match.start() < block.end() for block in blocks)
        if not in_block and _is_citation(document, match):
            yield RECEIPT.hit(*match.span(), None, severity, Lookup("receipt", [match[0]]))


def find_claims(document: Document) -> Iterator[Hit]:
    if not (document.grammar or is_report(document)) or _HISTORY.match(document.basename):
        return
    for match in _CLAIMS.finditer(document.text):
        start, end = match.span()
        if not (_is_stated(document, start, end) and _is_said(document, start)):
            continue
        if match["tests"]:
            yield CLAIM.hit(start, end, lookup=Lookup("tests"))
        elif match["repair"]:
            yield ROUTE.hit(start, end, lookup=Lookup("repair", _cited_near(document, start)))
        else:
            yield AUTH.hit(start, end, lookup=Lookup("approval", _cited_near(document, start)))


def _is_transcript(document: Document) -> bool:
    return document.extension in _TRANSCRIPTS and '"jsonrpc"' in document.text


def _is_said(document: Document, offset: int) -> bool:
    """Whether the file speaks here, and does not hold data or show an example."""
    if document.extension in _PROSE:
        return not document.is_fenced(offset)
    return _is_transcript(document) or document.context(offset) == "comment"


def _is_citation(document: Document, match: re.Match[str]) -> bool:
    """Mail software has `rcpt-to`, shops number their receipts, and manuals use placeholders."""
    body, before, after = match[1], document.before(match.start()), document.after(match.end())
    if re.search(r"[\w/-]$", before) or re.match(r"…|\.\.\.|[_<{]|\.\w", after):
        return False
    if re.fullmatch(r"to|[A-Z]+|x+", body) or not _is_said(document, match.start()):
        return False
    if len(body) >= 32:
        return True
    line = f"{before} {after}"
    return "receipt" in line.lower() and _AS_PROOF.search(line) is not None


def _is_stated(document: Document, start: int, end: int) -> bool:
    """A condition, an instruction, a question and a quotation claim nothing."""
    lead = _SENTENCE_END.split(document.text[max(0, start - 200) : start])[-1]
    quoted = lead.count('"') % 2 or lead.count("`") % 2 or lead.count("“") > lead.count("”")
    rest = re.match(r"[^.!]*\?|\s+(before|if|when|unless)\b", document.after(end))
    return not (quoted or rest or _NO_STATEMENT.search(lead))


def _cited_near(document: Document, offset: int) -> list[str]:
    """The receipts cited in the same paragraph or the next one."""
    before = document.text[max(0, offset - 2000) : offset].rpartition("\n\n")[2]
    after = " ".join(document.text[offset : offset + 2000].split("\n\n")[:2])
    return [match[0] for match in _CITATION.finditer(before + after)]
