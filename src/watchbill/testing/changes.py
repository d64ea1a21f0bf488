"""Which files in a folder differ between two moments."""

import hashlib
import os
import stat
from dataclasses import dataclass, field
from pathlib import Path

Snapshot = dict[str, tuple[int, bytes]]


@dataclass(frozen=True)
class Changes:
    """Sorted paths, relative to the workspace. False if there are none."""

    added: list[str] = field(default_factory=list)
    modified: list[str] = field(default_factory=list)
    deleted: list[str] = field(default_factory=list)

    def __bool__(self) -> bool:
        return bool(self.added or self.modified or self.deleted)


def snapshot(root: Path) -> Snapshot:
    """The mode and content of everything but folders and git's own files."""
    found = {}
    for parent, folders, files in os.walk(root):
        folders[:] = [name for name in folders if name != ".git"]
        for path in (Path(parent, name) for name in (*folders, *files)):
            if not stat.S_ISDIR(mode := path.lstat().st_mode):
                found[path.relative_to(root).as_posix()] = mode, _content(path, mode)
    return found


def compare(before: Snapshot, after: Snapshot) -> Changes:
    return Changes(
        added=sorted(after.keys() - before.keys()),
        modified=sorted(path for path in before if after.get(path, before[path]) != before[path]),
        deleted=sorted(before.keys() - after.keys()),
    )


def _content(path: Path, mode: int) -> bytes:
    if stat.S_ISLNK(mode):
        return bytes(path.readlink())
    if not stat.S_ISREG(mode) or not os.access(path, os.R_OK):
        return b""
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").digest()
