"""The [sessions] section of the configuration file."""

from msgspec import Struct

from watchbill.system.config import read_section
from watchbill.system.home import Home


class SessionSettings(Struct, frozen=True, forbid_unknown_fields=True):
    show_outside: bool = True
    """List the sessions that were started without Watchbill."""
    worktree_folder: str | None = None
    """Where worktrees go, in a folder for each repository. By default, beside the repository."""


def read_settings(home: Home) -> SessionSettings:
    return read_section(home, "sessions", SessionSettings)
