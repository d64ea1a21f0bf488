"""Telling which of two installations of Watchbill is the newer."""

import os
import re

from msgspec import Struct

import watchbill


class Release(Struct, frozen=True, order=True):
    version: tuple[int, ...]
    installed_at: int
    """Breaks the tie between two builds of one version, as from git."""


def own_release() -> Release:
    version = tuple(int(number) for number in re.findall(r"\d+", watchbill.__version__)[:3])
    return Release(version, int(os.stat(watchbill.__file__).st_mtime))
