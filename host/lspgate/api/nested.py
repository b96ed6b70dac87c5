"""Reading JSON or TOML that may hold anything where a table is expected."""

from typing import Any


def dig(value: Any, *keys: str) -> Any:
    """What lies under these keys, or None."""
    for key in keys:
        value = value.get(key) if isinstance(value, dict) else None
    return value


def table(value: Any, *keys: str) -> dict[str, Any]:
    """The table under these keys; empty where something else is there."""
    found = dig(value, *keys)
    return found if isinstance(found, dict) else {}


def value_at(value: Any, path: str) -> Any:
    """What lies under `a.b`, or None. With an empty path, the value itself."""
    return dig(value, *path.split(".")) if path else value
