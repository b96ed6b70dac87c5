"""Where lspgate keeps its own files."""

from pathlib import Path

from platformdirs import PlatformDirs

from lspgate.api import Folders
from lspgate.system.files import make_private_folder


def find_folders(state: str | None) -> Folders:
    if state:
        top = Path(state)
        make_private_folder(top)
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
    make_private_folder(folders.state)
    return folders
