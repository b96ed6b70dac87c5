"""What the editor is told that lspgate can do, and what servers are told that the editor can."""

from collections.abc import Iterable

from lspgate.api.editors import Raw
from lspgate.api.nested import dig
from lspgate_compositor.features import FEATURES
from lspgate_compositor.tokens import LEGEND

EVERYDAY: Raw = {
    "completionProvider": {"triggerCharacters": ["."], "resolveProvider": True},
    "signatureHelpProvider": {"triggerCharacters": ["(", ","]},
    "definitionProvider": True,
    "referencesProvider": True,
    "documentSymbolProvider": True,
    "workspaceSymbolProvider": True,
    "codeActionProvider": {"resolveProvider": True},
    "renameProvider": True,
    "documentFormattingProvider": True,
    "inlayHintProvider": True,
}
"""Assumed of servers that are not known yet: in an empty folder, or when one is slow to start."""

REFRESHES = {
    f"workspace/{section}/refresh": section
    for section in ("inlayHint", "semanticTokens", "codeLens")
}
_NEVER_TRUE = [f"{k}Provider" for k in ("completion", "signatureHelp", "codeLens", "documentLink")]
_JOINED = ("triggerCharacters", "retriggerCharacters", "moreTriggerCharacter", "codeActionKinds")


def merge(servers: Iterable[Raw]) -> Raw:
    """The features that at least one of these servers offers, with their options joined."""
    merged: Raw = {}
    for capabilities in servers:
        for feature in FEATURES.values():
            offer = feature.offer(capabilities)
            if offer is None:
                continue
            options = merged.setdefault(f"{feature.provider}Provider", {})
            if feature.option:
                options[feature.option] = True
            if feature.provider == "semanticTokens":
                options["legend"] = LEGEND
            if first := offer.get("firstTriggerCharacter"):
                options.setdefault("firstTriggerCharacter", first)
                offer = {"moreTriggerCharacter": [first, *offer.get("moreTriggerCharacter", ())]}
            for key in _JOINED:
                if offer.get(key):
                    options[key] = list(dict.fromkeys([*options.get(key, ()), *offer[key]]))
    return {key: options or ({} if key in _NEVER_TRUE else True) for key, options in merged.items()}


def registrations(offers: Raw, client: Raw) -> list[Raw]:
    """Those of these merged offers that the client can take up after `initialize`."""
    found: dict[str, Raw] = {}
    for feature in FEATURES.values():
        offer = offers.get(f"{feature.provider}Provider")
        if offer is not None and dig(
            client, "textDocument", feature.section, "dynamicRegistration"
        ):
            method = feature.method.removesuffix("/full")
            options = {"documentSelector": None, **(offer if isinstance(offer, dict) else {})}
            registration = {"id": method, "method": method, "registerOptions": options}
            found.setdefault(feature.provider, registration)
    return list(found.values())


def declare(ours: Raw, client: Raw) -> Raw:
    """Diagnostics and files are lspgate's business. For the rest, replies must suit the editor."""
    sections = {feature.section for feature in FEATURES.values()}
    text = {key: value for key, value in ours["textDocument"].items() if key not in sections}
    for section in sections:
        if isinstance(given := dig(client, "textDocument", section), dict):
            # Routing needs offers up front, and a ticket in each completion item.
            unwanted = ("dynamicRegistration", "completionList")
            text[section] = {key: value for key, value in given.items() if key not in unwanted}
    if isinstance(shown := dig(client, "textDocument", "publishDiagnostics"), dict):
        # Not `relatedInformation`: it changes messages, which must read as they do to the gate.
        extras = ("tagSupport", "codeDescriptionSupport")
        shown = {key: shown[key] for key in extras if key in shown}
        text |= {key: text[key] | shown for key in ("publishDiagnostics", "diagnostic")}
    workspace = {key: value for key, value in ours["workspace"].items() if key != "workspaceEdit"}
    for section in ("workspaceEdit", "applyEdit", *REFRESHES.values()):
        if given := dig(client, "workspace", section):
            workspace[section] = given
    return {**ours, "textDocument": text, "workspace": workspace}
