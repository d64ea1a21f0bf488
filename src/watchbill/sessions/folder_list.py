"""A list of folders in the state folder, which commands can read without a daemon."""

import threading
from pathlib import Path

import msgspec

from watchbill.system.files import write_atomically
from watchbill.system.home import Home

_writing = threading.Lock()


class _Stored(msgspec.Struct):
    folders: list[str]
    format: int = 1


def read_folders(home: Home, name: str) -> list[Path]:
    try:
        stored = msgspec.json.decode((home.state / name).read_bytes(), type=_Stored)
    except (OSError, msgspec.DecodeError):
        return []
    return [Path(folder) for folder in stored.folders]


def add_folder(home: Home, name: str, folder: Path) -> None:
    with _writing:
        if folder not in (known := read_folders(home, name)):
            stored = _Stored([str(each) for each in (*known, folder)])
            write_atomically(home.folder() / name, msgspec.json.encode(stored))
