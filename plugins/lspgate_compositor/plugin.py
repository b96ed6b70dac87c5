"""What this plugin adds to the host."""

from lspgate.api import Host


class CompositorPlugin:
    def __init__(self, host: Host) -> None:
        self._host = host
