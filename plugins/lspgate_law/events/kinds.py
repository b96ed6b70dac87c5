"""The kinds of event that the law knows by itself."""

OWN_EVENTS = (
    *("init", "reseal", "flush", "survey", "edit", "denial", "stop", "repair", "lapse"),
    *("law-change", "waiver", "refusal", "lift", "restore", "evidence", "release"),
    *("transition", "propagate", "finding", "action", "rollback"),
)
"""Only the law itself raises these."""
FIRED_EVENTS = ("diagnostic", "clear")
"""`mesh fire` raises these, and any that a plugin's hook declares."""
