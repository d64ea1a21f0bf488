"""The configuration file. Each feature declares its own section as a struct with defaults."""

import tomllib
from typing import TypeVar

import msgspec

from watchbill.model.errors import InvalidInputError
from watchbill.system.home import Home

Section = TypeVar("Section", bound=msgspec.Struct)


def read_section(home: Home, name: str, shape: type[Section]) -> Section:
    try:
        document = tomllib.loads(home.config_file.read_text(encoding="utf-8-sig"))
    except FileNotFoundError:
        document = {}
    except (OSError, UnicodeDecodeError, tomllib.TOMLDecodeError) as error:
        raise InvalidInputError(f"Cannot read {home.config_file}: {error}") from error
    try:
        return msgspec.convert(document.get(name, {}), shape)
    except msgspec.ValidationError as error:
        raise InvalidInputError(f"In [{name}] of {home.config_file}: {error}") from error
