"""The configuration file. Each feature declares its own section as a struct with defaults."""

import tomllib
from pathlib import Path
from typing import Any, TypeVar

import msgspec

from watchbill.model.errors import InvalidInputError
from watchbill.system.home import Home

Section = TypeVar("Section", bound=msgspec.Struct)


def read_toml(file: Path) -> dict[str, Any]:
    """A file that is not there is an empty one."""
    try:
        return tomllib.loads(file.read_text(encoding="utf-8-sig"))
    except FileNotFoundError:
        return {}
    except (OSError, UnicodeDecodeError, tomllib.TOMLDecodeError) as error:
        raise InvalidInputError(f"Cannot read {file}: {error}") from error


def read_section(home: Home, name: str, shape: type[Section]) -> Section:
    try:
        return msgspec.convert(read_toml(home.config_file).get(name, {}), shape)
    except msgspec.ValidationError as error:
        raise InvalidInputError(f"In [{name}] of {home.config_file}: {error}") from error
