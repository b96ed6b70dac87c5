"""Language-server answers for coding agents, true to the bytes on disk.

`lspgate.connect` calls actions from Python, and `lspgate.api` is what plugins build on.
"""

__version__ = "0.1.0"
__all__ = ["__version__", "connect"]

# Every hook of an agent imports this module, so it loads nothing, not even `typing`.
TYPE_CHECKING = False
if TYPE_CHECKING:
    from lspgate.client.python import connect
else:

    def __getattr__(name: str) -> object:
        if name != "connect":
            raise AttributeError(f"module 'lspgate' has no attribute {name!r}")
        from lspgate.client.python import connect

        return connect
