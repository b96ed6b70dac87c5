"""A server's error reply."""

_CANCELLED_OR_OUTDATED = (-32800, -32801, -32802)
_METHOD_NOT_FOUND = -32601


class Rejection(Exception):
    def __init__(self, method: str, code: int, message: str) -> None:
        super().__init__(f"answered {method} with the error {code}: {message[:500]}")
        self.code = code
        self.worth_repeating = code in _CANCELLED_OR_OUTDATED
        self.unknown_method = code == _METHOD_NOT_FOUND
