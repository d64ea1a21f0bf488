"""What the API takes and gives when a session is launched, resumed or renamed."""

from msgspec import Struct


class LaunchOptions(Struct, frozen=True):
    modes: list[str]
    efforts: list[str]
    recent_directories: list[str]
    home_directory: str


class Resume(Struct, frozen=True, forbid_unknown_fields=True):
    environment: dict[str, str] | None = None
    """The resuming command's variables. Without them, a fresh login shell's are used."""


class Rename(Struct, frozen=True, forbid_unknown_fields=True):
    title: str
