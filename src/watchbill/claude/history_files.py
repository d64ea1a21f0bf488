"""The files in which Claude Code keeps its history, and what each one is."""

import os
from collections.abc import Iterable, Mapping
from contextlib import suppress
from enum import StrEnum

from msgspec import Struct

from watchbill.claude.environment import CONFIG_VARIABLE

CLEANUP_DAYS = 30

_PROJECTS = "projects"
_SUFFIX = ".jsonl"
_AGENT_PREFIX = "agent-"


class Role(StrEnum):
    MAIN = "main"
    AGENT = "agent"
    SET_ASIDE = "set_aside"
    """An earlier copy of a main transcript."""
    RESULT = "result"
    OTHER = "other"


class HistoryFile(Struct, frozen=True, gc=False):
    root: str
    """The config folder."""
    path: str
    size: int
    stamp: int
    """Changes whenever the content does."""
    modified: float

    @property
    def name(self) -> str:
        """The path within its project's folder."""
        within = self.path[len(_projects(self.root)) + 1 :]
        return within.partition("/")[2] or within


class Place(Struct, frozen=True):
    role: Role
    conversation: str | None
    """None for a flat subagent file, which only its lines can place."""
    agent: str | None = None


def config_folders(environment: Mapping[str, str]) -> list[str]:
    if chosen := environment.get(CONFIG_VARIABLE):
        names = [chosen] if os.path.isdir(chosen) else chosen.split(",")
        return [name.strip() for name in names if name.strip()]
    home = environment.get("HOME") or os.path.expanduser("~")
    return [f"{home}/.claude", f"{home}/.config/claude"]


def list_files(roots: Iterable[str]) -> list[HistoryFile]:
    """Oldest first. Every command does this, so it keeps to strings and one `stat` a file."""
    found: list[HistoryFile] = []
    for root in roots:
        for project in _entries(_projects(root)):
            for entry in _entries(project.path) if project.is_dir() else [project]:
                if _SUFFIX in entry.name:
                    _add(root, entry, found)
                elif entry.name != "memory" and entry.is_dir(follow_symlinks=False):
                    _add_tree(root, entry.path, found)
    found.sort(key=lambda file: file.modified)
    return found


def place(file: HistoryFile) -> Place:
    *folders, name = file.name.split("/")
    stem = name.removesuffix(_SUFFIX)
    if name.startswith(_AGENT_PREFIX) and stem != name:
        return Place(Role.AGENT, folders[0] if folders else None, stem[len(_AGENT_PREFIX) :])
    if folders:
        return Place(Role.RESULT if "tool-results" in folders else Role.OTHER, folders[0])
    conversation = name.partition(_SUFFIX)[0].partition(".orphaned-")[0]
    return Place(Role.MAIN if conversation == stem else Role.SET_ASIDE, conversation)


def _projects(root: str) -> str:
    return f"{root}/{_PROJECTS}"


def _entries(folder: str) -> list[os.DirEntry[str]]:
    try:
        with os.scandir(folder) as entries:
            return list(entries)
    except OSError:
        return []


def _add_tree(root: str, folder: str, found: list[HistoryFile]) -> None:
    for entry in _entries(folder):
        if entry.is_dir(follow_symlinks=False):
            _add_tree(root, entry.path, found)
        elif not entry.is_symlink():
            _add(root, entry, found)


def _add(root: str, entry: os.DirEntry[str], found: list[HistoryFile]) -> None:
    with suppress(OSError):
        status = entry.stat()
        # An emptied file is as good as deleted: it must not replace what was kept of it.
        if status.st_size and entry.is_file():
            found.append(
                HistoryFile(root, entry.path, status.st_size, status.st_ctime_ns, status.st_mtime)
            )
