"""The config folders that sessions have used. Readable without a daemon, and cheap to import."""

from pathlib import Path

import msgspec

from watchbill.system.files import write_atomically
from watchbill.system.home import Home

_NAME = "config-folders.json"


class _Known(msgspec.Struct):
    folders: list[str]
    format: int = 1


def known_config_folders(home: Home) -> list[Path]:
    """A folder stays known after its sessions are removed, since its transcripts remain."""
    try:
        known = msgspec.json.decode((home.state / _NAME).read_bytes(), type=_Known)
    except (OSError, msgspec.DecodeError):
        return []
    return [Path(folder) for folder in known.folders]


def note_config_folder(home: Home, folder: Path) -> None:
    if folder not in (known := known_config_folders(home)):
        folders = [str(each) for each in (*known, folder)]
        write_atomically(home.folder() / _NAME, msgspec.json.encode(_Known(folders)))
