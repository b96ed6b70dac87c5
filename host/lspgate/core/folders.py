"""Where lspgate keeps its own files."""

from pathlib import Path

from platformdirs import PlatformDirs

from lspgate.api import Folders


def find_folders(state: str | None) -> Folders:
    if state:
        top = Path(state)
        top.mkdir(mode=0o700, parents=True, exist_ok=True)
        folders = Folders(top, top / "data", top / "state", top / "cache")
    else:
        usual = PlatformDirs("lspgate", appauthor=False)
        # macOS has one folder for all three. A sandbox sees `data` and must never see `state`.
        folders = Folders(
            usual.user_config_path,
            usual.user_data_path / "data",
            usual.user_state_path / "state",
            usual.user_cache_path,
        )
    folders.state.mkdir(mode=0o700, parents=True, exist_ok=True)
    return folders
